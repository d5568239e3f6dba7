#nullable enable

// The parts of generated handlers that every protocol has. Each method does nothing by default.
namespace Sendtable
{
    public interface IServerHooks<TServer>
    {
        /// <summary>Only with AsksAdmission. Return false to have the client refused.</summary>
        /// <returns>Whether the game accepts or refuses this request itself, now or later.</returns>
        bool JoinRequested(TServer server, JoinRequest request) => false;

        void PeerConnected(TServer server, PeerId peer) { }

        /// <summary>A client has loaded the level. This is the place to spawn its player.</summary>
        void PeerReady(TServer server, PeerId peer) { }

        void PeerSynced(TServer server, PeerId peer) { }

        void PeerMoved(TServer server, PeerId peer, string address) { }

        void PeerDisconnected(TServer server, PeerId peer, Disconnect why) { }

        void SeatExpired(TServer server, PeerId peer) { }

        void TransferEvent(TServer server, PeerId peer, TransferEvent transfer) { }
    }

    public interface IClientHooks<TClient>
    {
        void Connected(TClient client) { }

        /// <summary>The session has ended, or could not be made.</summary>
        void Disconnected(TClient client, Disconnect why) { }

        void Redirected(TClient client, string address) { }

        void LevelStarted(TClient client, Level level) { }

        void Synced(TClient client) { }

        void EntityEvent(TClient client, EntityEvent entity) { }

        /// <summary>Answers a PredictSpawn, with the entity or with none.</summary>
        void SpawnResolved(TClient client, SpawnGuess guess, EntityId entity) { }

        void TableEvent(TClient client, TableEvent entry) { }

        void TransferEvent(TClient client, TransferEvent transfer) { }
    }
}
