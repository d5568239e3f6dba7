#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.ComponentModel;

namespace Sendtable
{
    /// <summary>A <c>u128</c>, or an <c>i128</c> in two's complement.</summary>
    public readonly struct Integer128 : IEquatable<Integer128>
    {
        public Integer128(ulong low, ulong high) => (Low, High) = (low, high);

        public ulong Low { get; }

        public ulong High { get; }

        public bool Equals(Integer128 other) => Low == other.Low && High == other.High;

        public override bool Equals(object? obj) => obj is Integer128 other && Equals(other);

        public override int GetHashCode() => HashCode.Combine(Low, High);

        public static bool operator ==(Integer128 left, Integer128 right) => left.Equals(right);

        public static bool operator !=(Integer128 left, Integer128 right) => !left.Equals(right);
    }

    /// <summary>The value of a present optional whose type is itself optional.</summary>
    public readonly struct Some<T> : IEquatable<Some<T>>
    {
        public Some(T value) => Value = value;

        public T Value { get; }

        public bool Equals(Some<T> other) => Keys.AreEqual(Value, other.Value);

        public override bool Equals(object? obj) => obj is Some<T> other && Equals(other);

        public override int GetHashCode() => Keys.Hash(0, Value);

        public static bool operator ==(Some<T> left, Some<T> right) => left.Equals(right);

        public static bool operator !=(Some<T> left, Some<T> right) => !left.Equals(right);
    }

    /// <summary>Compares arrays by their items, for a map or a set whose keys are arrays.</summary>
    public sealed class KeyComparer<T> : IEqualityComparer<T>
    {
        public bool Equals(T x, T y) => Keys.AreEqual(x, y);

        public int GetHashCode(T obj) => Keys.Hash(0, obj);
    }

    /// <summary>For generated code: the equality of keys.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public static class Keys
    {
        public static bool AreEqual<T>(T left, T right) =>
            left is Array
                ? StructuralComparisons.StructuralEqualityComparer.Equals(left, right)
                : EqualityComparer<T>.Default.Equals(left, right);

        public static int Hash<T>(int hash, T value) =>
            value is Array array
                ? HashCode.Combine(hash, StructuralComparisons.StructuralEqualityComparer.GetHashCode(array))
                : HashCode.Combine(hash, value);
    }
}
