#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Sendtable
{
    /// <summary>How a call ended. Errors are below zero.</summary>
    public enum Status
    {
        Ok = 0,
        None = 1,
        NullPointer = -1,
        StaleHandle = -2,
        WrongEndpoint = -3,
        ShortBuffer = -4,
        InvalidText = -5,
        Mismatch = -6,
        InvalidArgument = -7,
        InvalidValue = -8,
        StalePeer = -9,
        Gone = -10,
        Full = -11,
        NotConnected = -12,
        OtherVersion = -13,
        Io = -14,
        BadDemo = -15,
        Panic = -16,
    }

    /// <summary>An error of the library, with its code and its message.</summary>
    public sealed class SendtableException : Exception
    {
        public SendtableException(Status status, string message) : base(message) => Status = status;

        public Status Status { get; }
    }

    internal static class Statuses
    {
        /// <summary>Throws for an error, and otherwise says whether the call had a result.</summary>
        public static bool Check(this Status status) =>
            status >= Status.Ok
                ? status == Status.Ok
                : throw new SendtableException(status, Marshal.PtrToStringUTF8(Native.sendtable_last_error()) ?? "");
    }
}
