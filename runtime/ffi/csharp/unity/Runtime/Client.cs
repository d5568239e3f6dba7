#nullable enable
using System;
using System.Buffers;
using System.Collections.Generic;
using System.Text;

namespace Sendtable
{
    /// <summary>The game's rule for what one input does to an entity. The server must apply the same.</summary>
    public delegate void Step<T, TInput>(ref T state, TInput input);

    /// <summary>The base of a generated client.</summary>
    public abstract unsafe class Client<TProtocol, TSelf, THandler> : Endpoint<TProtocol>
        where TSelf : Client<TProtocol, TSelf, THandler>
        where THandler : class, IClientHooks<TSelf>
    {
        protected Client(ReadOnlySpan<byte> protocol, ClientConfig? config, string? demo = null)
            : base(Create(protocol, config ?? new ClientConfig(), demo))
        {
        }

        /// <summary>The transfers and statistics of the connection to the server.</summary>
        public Connection Connection => new Connection(this, default);

        public bool IsConnected => Connection.Info.State == ConnectionState.Connected;

        public string? ServerAddress => GetText(Property.PeerAddress);

        /// <summary>Throws unless the client plays a demo.</summary>
        public DemoInfo DemoInfo
        {
            get
            {
                DemoInfo info;
                Native.sendtable_demo_get_info(Handle, &info).Check();
                return info;
            }
        }

        /// <summary>Starts connecting over UDP. The outcome reaches the handler's Connected or Disconnected.</summary>
        public void Connect(string address, byte[]? resumeToken = null)
        {
            fixed (byte* token = resumeToken)
            {
                Native.sendtable_client_connect(Handle, address, new Slice(token, resumeToken?.Length ?? 0)).Check();
            }
        }

        /// <summary>The same, over the game's own socket.</summary>
        public void ConnectTo(Address address, byte[]? resumeToken = null)
        {
            fixed (byte* token = resumeToken)
            {
                Native.sendtable_client_connect_to(Handle, &address, new Slice(token, resumeToken?.Length ?? 0)).Check();
            }
        }

        /// <summary>What to pass to <see cref="Connect"/> to resume the present session, or else the last.</summary>
        public byte[]? GetResumeToken()
        {
            Slice token;
            return Kept(Native.sendtable_client_resume_token(Handle, Buffer, &token).Check() ? token.ToArray() : null);
        }

        public void Disconnect(string reason) => Native.sendtable_disconnect(Handle, default, reason).Check();

        public void Ready() => Native.sendtable_client_ready(Handle).Check();

        /// <summary>Does nothing while the session is closing.</summary>
        public void Send<T>(T message) where T : struct, IClientMessage<TProtocol> => CheckUnlessLeft(SendTo(default, message));

        /// <summary>Returns the library's errors, such as a full queue, rather than throwing them.</summary>
        public Status TrySend<T>(T message) where T : struct, IClientMessage<TProtocol> => TrySendTo(default, message);

        public Call<T> Call<T>(T request, TimeSpan timeout) where T : struct, IClientRequest<TProtocol> => CallTo(default, request, timeout);

        /// <summary>Returns the library's errors, such as a session that is closing. After one, no reply follows.</summary>
        public Status TryCall<T>(T request, TimeSpan timeout, out Call<T> call) where T : struct, IClientRequest<TProtocol> =>
            TryCallTo(default, request, timeout, out call);

        /// <summary>Moves the display time on. Call it once a frame, after Receive.</summary>
        public Frame BeginFrame(TimeSpan now)
        {
            Frame frame;
            Native.sendtable_client_begin_frame(Handle, Nanoseconds.Of(now), &frame).Check();
            return frame;
        }

        /// <summary>An entity as it is displayed in this frame.</summary>
        public bool TryGetInterpolated<T>(Id<T> id, out T state) where T : struct, IEntity<TProtocol> =>
            TryRead(Reading.Interpolated, default, id, out state);

        public void GetInterpolatedAll<T>(List<EntityState<T>> all) where T : struct, IEntity<TProtocol> => ReadAll(Reading.Interpolated, default, all);

        public void GetOwned<T>(List<EntityState<T>> all) where T : struct, IEntity<TProtocol> => ReadAll(Reading.Owned, default, all);

        public bool Owns(EntityId id) => GetEntityInfo(id)?.IsOwned ?? false;

        /// <summary>Queues one tick's input, and returns its number, or zero while the session is closing.</summary>
        public ulong SendInput<T>(T input) where T : struct, IInput<TProtocol>
        {
            fixed (byte* pinned = Writer.Start(input).Memory)
            {
                return CheckUnlessLeft(Native.sendtable_client_send_input(Handle, Writer.Finish(pinned), out ulong number)) ? number : 0;
            }
        }

        /// <summary>An entity's newest state, the number of the last input that it follows, and the inputs since.</summary>
        public bool TryGetPrediction<T, TInput>(Id<T> id, out T state, out ulong confirmed, List<TInput> inputs)
            where T : struct, IEntity<TProtocol>
            where TInput : struct, IInput<TProtocol>
        {
            NativePrediction lent = default;
            bool isFound = TryLend(id, &lent, out state);
            confirmed = lent.Confirmed;
            inputs.Clear();
            for (int index = 0; index < (int)lent.Len; index++)
            {
                inputs.Add(ReadInput<TInput>(&lent, index));
            }
            return Kept(isFound);
        }

        /// <summary>Replays the inputs that the server has not confirmed. The result moves once a tick.</summary>
        public bool TryPredict<T, TInput>(Id<T> id, Step<T, TInput> step, out T state)
            where T : struct, IEntity<TProtocol>
            where TInput : struct, IInput<TProtocol>
        {
            NativePrediction lent = default;
            bool isFound = TryLend(id, &lent, out state);

            // A step may read the client, which would reuse the buffer.
            int count = (int)lent.Len;
            TInput[] inputs = ArrayPool<TInput>.Shared.Rent(count);
            for (int index = 0; index < count; index++)
            {
                inputs[index] = ReadInput<TInput>(&lent, index);
            }
            for (int index = 0; index < count; index++)
            {
                step(ref state, inputs[index]);
            }
            ArrayPool<TInput>.Shared.Return(inputs, true);
            return Kept(isFound);
        }

        /// <summary>
        /// The same for drawing: it moves in every frame, and eases corrections out. Call it in every frame,
        /// after sending the inputs. The step may be called for one input several times.
        /// </summary>
        public bool TryPredictBlended<T, TInput>(Id<T> id, Step<T, TInput> step, out T state)
            where T : struct, IEntity<TProtocol>
            where TInput : struct, IInput<TProtocol>
        {
            NativeStep next;
            Status status = Native.sendtable_client_predict_blended(Handle, default(T).TypeId, id, default, Buffer, &next);
            while (status.Check())
            {
                state = new FlatReader(next.State).Read<T>();
                if (next.Input == null)
                {
                    return Kept(true);
                }
                step(ref state, new FlatReader(next.Input).Read<TInput>());
                fixed (byte* pinned = Writer.Start(state).Memory)
                {
                    status = Native.sendtable_client_predict_blended(Handle, state.TypeId, id, Writer.Finish(pinned), Buffer, &next);
                }
            }
            state = default;
            return false;
        }

        /// <summary>Returns the guess that the handler's SpawnResolved repeats.</summary>
        public SpawnGuess PredictSpawn(ulong input)
        {
            Native.sendtable_client_predict_spawn(Handle, input, out uint index).Check();
            return new SpawnGuess(input, index);
        }

        /// <summary>Plays this much of a demo.</summary>
        public void Advance(TimeSpan elapsed) => Native.sendtable_demo_advance(Handle, Nanoseconds.Of(elapsed)).Check();

        public void Seek(ulong tick) => Native.sendtable_demo_seek(Handle, tick).Check();

        public void ViewAs(GroupId group) => Native.sendtable_demo_view_as(Handle, group).Check();

        /// <summary>Polls every event that the client has, and calls its method.</summary>
        public void Dispatch(THandler handler)
        {
            BeginDispatch();
            try
            {
                NativeEvent raw;
                while (Poll(&raw))
                {
                    HandleEvent((TSelf)this, handler, &raw);
                }
            }
            finally
            {
                EndDispatch();
            }
        }

        protected abstract void Deliver(THandler handler, in Delivery delivery);

        private static IntPtr Create(ReadOnlySpan<byte> protocol, ClientConfig config, string? demo)
        {
            CheckPlatform();
            fixed (byte* bytes = protocol, credential = config.Credential, key = Encoding.UTF8.GetBytes(config.ServerKey + "\0"))
            {
                var (embedded, native) = (new Slice(bytes, protocol.Length), new NativeClientConfig(config, credential, key));
                IntPtr client;
                (demo is null ? Native.sendtable_client_new(embedded, &native, out client) : Native.sendtable_demo_open(embedded, &native, demo, out client)).Check();
                return client;
            }
        }

        private bool TryLend<T>(Id<T> id, NativePrediction* lent, out T state) where T : struct, IFlat
        {
            bool isFound = Native.sendtable_client_prediction(Handle, default(T).TypeId, id, Buffer, lent).Check();
            state = isFound ? new FlatReader(lent->State).Read<T>() : default;
            return isFound;
        }

        private TInput ReadInput<TInput>(NativePrediction* lent, int index) where TInput : struct, IFlat =>
            Kept(new FlatReader(lent->Inputs + (index * default(TInput).Size)).Read<TInput>());

        private void HandleEvent(TSelf self, THandler handler, NativeEvent* raw)
        {
            switch (raw->Kind)
            {
                case >= EventKind.EntitySpawned and <= EventKind.EntityDespawned:
                    handler.EntityEvent(self, new EntityEvent(raw));
                    break;
                case EventKind.Message or EventKind.Request or EventKind.Reply:
                    Deliver(handler, new Delivery(raw));
                    break;
                case EventKind.Connected:
                    handler.Connected(self);
                    break;
                case EventKind.Disconnected:
                    handler.Disconnected(self, new Disconnect(*raw));
                    break;
                case EventKind.Redirected:
                    handler.Redirected(self, raw->Text.ToText());
                    break;
                case EventKind.Level:
                    handler.LevelStarted(self, new Level(*raw));
                    break;
                case EventKind.Synced:
                    handler.Synced(self);
                    break;
                case EventKind.SpawnResolved:
                    handler.SpawnResolved(self, new SpawnGuess(raw->Input, raw->Guess), raw->Entity);
                    break;
                case EventKind.Table:
                    handler.TableEvent(self, new TableEvent(*raw));
                    break;
                case >= EventKind.TransferOffered and <= EventKind.TransferCancelled:
                    handler.TransferEvent(self, new TransferEvent(*raw));
                    break;
            }
        }
    }
}
