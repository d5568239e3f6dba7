#nullable enable
using System;
using System.Net;
using System.Net.Sockets;

namespace Sendtable
{
    /// <summary>The other end of the game's own socket. Addresses can be the keys of a dictionary.</summary>
    public unsafe struct Address : IEquatable<Address>
    {
        private const uint Ipv4 = 0, Ipv6 = 1, Custom = 2;

        private uint kind;
        private uint scope;
        private ulong low, high;
        private ushort port;

        public static Address Of(IPEndPoint endPoint)
        {
            bool isIpv6 = endPoint.AddressFamily == AddressFamily.InterNetworkV6;
            var address = new Address
            {
                kind = isIpv6 ? Ipv6 : Ipv4,
                scope = isIpv6 ? (uint)endPoint.Address.ScopeId : 0,
                port = (ushort)endPoint.Port,
            };
            endPoint.Address.TryWriteBytes(new Span<byte>(&address.low, 16), out _);
            return address;
        }

        /// <summary>The game's own name for a peer, such as a platform's user id.</summary>
        public static Address OfNumber(ulong number) => new Address { kind = Custom, low = number };

        /// <summary>What <see cref="OfNumber"/> was given.</summary>
        public readonly ulong? Number => kind == Custom ? (ulong?)low : null;

        /// <summary>Null for an address that is a number.</summary>
        public readonly IPEndPoint? ToEndPoint()
        {
            Address copy = this;
            var bytes = new ReadOnlySpan<byte>(&copy.low, kind == Ipv6 ? 16 : 4);
            return kind == Custom ? null : new IPEndPoint(kind == Ipv6 ? new IPAddress(bytes, scope) : new IPAddress(bytes), port);
        }

        public readonly bool Equals(Address other) =>
            (kind, scope, low, high, port) == (other.kind, other.scope, other.low, other.high, other.port);

        public override readonly bool Equals(object? obj) => obj is Address other && Equals(other);

        public override readonly int GetHashCode() => HashCode.Combine(low, high, port);

        public static bool operator ==(Address left, Address right) => left.Equals(right);

        public static bool operator !=(Address left, Address right) => !left.Equals(right);
    }
}
