#nullable enable
using System;

namespace Sendtable
{
    // The default value of each id names nothing.
    public enum PeerId : ulong { None }

    public enum GroupId : ulong { None }

    public enum ViewId : ulong { None }

    public enum RequestId : ulong { None }

    public enum TransferId : ulong { None }

    /// <summary>Names one entity of any kind: the schema's <c>ref</c>.</summary>
    public enum EntityId : ulong { None }

    /// <summary>Names an entity of kind <typeparamref name="T"/>.</summary>
    public readonly struct Id<T> : IEquatable<Id<T>>
    {
        public Id(EntityId untyped) => Untyped = untyped;

        public EntityId Untyped { get; }

        public bool IsNone => Untyped == EntityId.None;

        public static implicit operator EntityId(Id<T> id) => id.Untyped;

        public static bool operator ==(Id<T> left, Id<T> right) => left.Equals(right);

        public static bool operator !=(Id<T> left, Id<T> right) => !left.Equals(right);

        public bool Equals(Id<T> other) => Untyped == other.Untyped;

        public override bool Equals(object? obj) => obj is Id<T> other && Equals(other);

        public override int GetHashCode() => ((ulong)Untyped).GetHashCode();

        public override string ToString() => Untyped.ToString();
    }

    /// <summary>Names one string of table <typeparamref name="T"/>.</summary>
    public readonly struct Entry<T> : IEquatable<Entry<T>>
    {
        public Entry(ulong bits) => Bits = bits;

        public ulong Bits { get; }

        public bool IsNone => Bits == 0;

        public static bool operator ==(Entry<T> left, Entry<T> right) => left.Equals(right);

        public static bool operator !=(Entry<T> left, Entry<T> right) => !left.Equals(right);

        public bool Equals(Entry<T> other) => Bits == other.Bits;

        public override bool Equals(object? obj) => obj is Entry<T> other && Equals(other);

        public override int GetHashCode() => Bits.GetHashCode();
    }

    /// <summary>Names one call of the request <typeparamref name="T"/>.</summary>
    public readonly struct Call<T> : IEquatable<Call<T>>
    {
        public Call(uint number) => Number = number;

        public uint Number { get; }

        public static bool operator ==(Call<T> left, Call<T> right) => left.Equals(right);

        public static bool operator !=(Call<T> left, Call<T> right) => !left.Equals(right);

        public bool Equals(Call<T> other) => Number == other.Number;

        public override bool Equals(object? obj) => obj is Call<T> other && Equals(other);

        public override int GetHashCode() => (int)Number;
    }

    /// <summary>Names one predicted spawn: the input, and which of that input's guesses it is.</summary>
    public readonly struct SpawnGuess : IEquatable<SpawnGuess>
    {
        internal SpawnGuess(ulong input, uint index) => (Input, Index) = (input, index);

        public ulong Input { get; }

        public uint Index { get; }

        public static bool operator ==(SpawnGuess left, SpawnGuess right) => left.Equals(right);

        public static bool operator !=(SpawnGuess left, SpawnGuess right) => !left.Equals(right);

        public bool Equals(SpawnGuess other) => Input == other.Input && Index == other.Index;

        public override bool Equals(object? obj) => obj is SpawnGuess other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(Input, Index);
    }

    /// <summary>Names one field of the entity <typeparamref name="T"/>.</summary>
    public readonly struct Field<T>
    {
        public Field(int index) => Index = index;

        public int Index { get; }
    }
}
