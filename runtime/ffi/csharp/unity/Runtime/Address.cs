#nullable enable
using System;
using System.Net;
using System.Net.Sockets;

// Some fields are written only through a pointer.
#pragma warning disable CS0649
namespace Sendtable
{
    /// <summary>The other end of the game's own socket. Addresses can be the keys of a dictionary.</summary>
    public unsafe struct Address : IEquatable<Address>
    {
        private AddressKind kind;
        private uint scope;
        private Words bytes;
        private ushort port;

        public static Address Of(IPEndPoint endPoint)
        {
            bool isIpv6 = endPoint.AddressFamily == AddressFamily.InterNetworkV6;
            var address = new Address
            {
                kind = isIpv6 ? AddressKind.Ipv6 : AddressKind.Ipv4,
                scope = isIpv6 ? (uint)endPoint.Address.ScopeId : 0,
                port = (ushort)endPoint.Port,
            };
            endPoint.Address.TryWriteBytes(new Span<byte>(&address.bytes, 16), out _);
            return address;
        }

        /// <summary>The game's own name for a peer, such as a platform's user id.</summary>
        public static Address OfNumber(ulong number) => new Address { kind = AddressKind.Custom, bytes = new Words { A = (uint)number, B = (uint)(number >> 32) } };

        /// <summary>What <see cref="OfNumber"/> was given.</summary>
        public readonly ulong? Number => kind == AddressKind.Custom ? (ulong?)(((ulong)bytes.B << 32) | bytes.A) : null;

        /// <summary>Null for an address that is a number.</summary>
        public readonly IPEndPoint? ToEndPoint()
        {
            Address copy = this;
            var octets = new ReadOnlySpan<byte>(&copy.bytes, kind == AddressKind.Ipv6 ? 16 : 4);
            return kind == AddressKind.Custom ? null : new IPEndPoint(kind == AddressKind.Ipv6 ? new IPAddress(octets, scope) : new IPAddress(octets), port);
        }

        public readonly bool Equals(Address other) =>
            (kind, scope, bytes.All, port) == (other.kind, other.scope, other.bytes.All, other.port);

        public override readonly bool Equals(object? obj) => obj is Address other && Equals(other);

        public override readonly int GetHashCode() => HashCode.Combine(bytes.All, port);

        public static bool operator ==(Address left, Address right) => left.Equals(right);

        public static bool operator !=(Address left, Address right) => !left.Equals(right);

        private struct Words
        {
            public uint A, B, C, D;

            public readonly (uint, uint, uint, uint) All => (A, B, C, D);
        }
    }
}
