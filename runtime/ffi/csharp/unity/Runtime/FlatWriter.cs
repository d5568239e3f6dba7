#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;
using System.ComponentModel;
using System.Text;

namespace Sendtable
{
    /// <summary>
    /// For generated code: builds flat values in an array that it keeps. Their pointers are offsets
    /// until the array is pinned for a call.
    /// </summary>
    [EditorBrowsable(EditorBrowsableState.Never)]
    public sealed unsafe class FlatWriter
    {
        private const int MaxBytes = 64 << 20;

        private readonly Encoding strict = new UTF8Encoding(false, true);
        private readonly List<int> pointers = new List<int>();
        private int length;
        private int rootSize;

        internal FlatWriter()
        {
        }

        internal byte[] Memory { get; private set; } = new byte[256];

        public void Plain<T>(int at, T value) where T : unmanaged =>
            new ReadOnlySpan<byte>(&value, sizeof(T)).CopyTo(Memory.AsSpan(at));

        public void Duration(int at, TimeSpan value) => Plain(at, Nanoseconds.Of(value));

        public void Text(int at, string? value)
        {
            try
            {
                int start = Items(at, strict.GetByteCount(value ?? ""), 1);
                strict.GetBytes(value.AsSpan(), Memory.AsSpan(start));
            }
            catch (EncoderFallbackException)
            {
                throw new SendtableException(Status.InvalidText, "a string holds half of a surrogate pair");
            }
        }

        public void Bytes(int at, byte[]? value)
        {
            int start = Items(at, value?.Length ?? 0, 1);
            value?.CopyTo(Memory, start);
        }

        public void Bits(int at, BitArray? value)
        {
            int start = Items(at, ((value?.Length ?? 0) + 7) / 8, 1);
            Plain(at + 8, (ulong)(value?.Length ?? 0));
            value?.CopyTo(Memory, start);
        }

        /// <summary>Points the slice at <paramref name="at"/> to new room, and returns where that is.</summary>
        public int Items(int at, int count, int size)
        {
            int start = Reserve((long)count * size);
            pointers.Add(at);
            Plain(at, (ulong)start);
            Plain(at + 8, (ulong)count);
            return start;
        }

        /// <summary>Checks the length of an array that lies in place.</summary>
        public static int Fixed(int at, int count, int declared) =>
            count == declared
                ? at
                : throw new SendtableException(Status.InvalidValue, $"an array has {count} items, and the schema declares {declared}");

        /// <summary>Forgets all, and makes room for a value at offset zero.</summary>
        internal FlatWriter Start(int size)
        {
            (length, rootSize) = (0, size);
            pointers.Clear();
            Reserve(size);
            return this;
        }

        internal FlatWriter Start<T>(T value) where T : struct, IFlat
        {
            value.Write(Start(value.Size), 0);
            return this;
        }

        private int Reserve(long size)
        {
            int start = (length + 7) & ~7;
            if (start + size > MaxBytes)
            {
                throw new SendtableException(Status.InvalidValue, "the value takes more than 64 MiB");
            }
            length = start + (int)size;
            if (length > Memory.Length)
            {
                byte[] larger = new byte[2 * length];
                Memory.CopyTo(larger, 0);
                Memory = larger;
            }
            Array.Clear(Memory, start, length - start);
            return start;
        }

        /// <summary>Turns offsets into addresses, once, and returns the value at offset zero.</summary>
        internal Slice Finish(byte* pinned)
        {
            foreach (int at in pointers)
            {
                *(byte**)(pinned + at) = pinned + *(ulong*)(pinned + at);
            }
            return new Slice(pinned, rootSize);
        }
    }
}
