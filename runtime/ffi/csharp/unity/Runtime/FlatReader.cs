#nullable enable
using System;
using System.Collections;
using System.ComponentModel;
using System.Runtime.CompilerServices;

namespace Sendtable
{
    /// <summary>For generated code: a place in a flat value that the library has lent.</summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public readonly unsafe ref struct FlatReader
    {
        private readonly byte* start;

        internal FlatReader(byte* start) => this.start = start;

        public static T[] NewArray<T>(int count) => count == 0 ? Array.Empty<T>() : new T[count];

        public FlatReader At(int offset) => new FlatReader(start + offset);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Plain<T>(int offset) where T : unmanaged => *(T*)(start + offset);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public T Read<T>() where T : struct, IFlat
        {
            T value = default;
            value.Read(this);
            return value;
        }

        public TimeSpan Duration(int offset) => Nanoseconds.ToTimeSpan(Plain<ulong>(offset));

        public string Text(int offset) => Plain<Slice>(offset).ToText();

        public byte[] Bytes(int offset) => Plain<Slice>(offset).ToArray();

        public BitArray Bits(int offset)
        {
            Slice bits = Plain<Slice>(offset);
            return new BitArray(new Slice(bits.Data, (bits.Count + 7) / 8).ToArray()) { Length = bits.Count };
        }

        public FlatReader Items(out int count)
        {
            Slice items = Plain<Slice>(0);
            count = items.Count;
            return new FlatReader(items.Data);
        }
    }
}
