//! Requests and their replies.

use std::time::Duration;

use crate::protocol::codec::calls::{encode_reply, encode_request};
use crate::{Call, Client, ClientRequest, PeerId, Protocol, SendError, Server, ServerRequest};

impl<P: Protocol> Client<P> {
    /// Queues a request. Unless this fails, exactly one [`Reply`](crate::Reply) with the same
    /// [`Call`] follows among the server's messages: the answer, a timeout or a lost session.
    ///
    /// The timeout runs from the next time that the socket sends.
    pub fn call<M: ClientRequest<P>>(
        &mut self,
        message: &M,
        timeout: Duration,
    ) -> Result<Call<M>, SendError> {
        self.buffer.clear();
        encode_request(Call::from_bits(0), message, &mut self.buffer)?;
        self.endpoint
            .with_mut(|endpoint| endpoint.call(&mut self.buffer, timeout))
            .map(Call::from_bits)
    }

    /// Answers a request of the server's. It takes only the first answer, if that is in time.
    pub fn reply<M: ServerRequest<P>>(
        &mut self,
        call: Call<M>,
        answer: &M::Answer,
    ) -> Result<(), SendError> {
        self.buffer.clear();
        encode_reply(call, Ok(answer), &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.send(&self.buffer))
    }
}

impl<P: Protocol> Server<P> {
    /// Queues a request for one peer. Unless this fails, exactly one [`Reply`](crate::Reply) with
    /// the same [`Call`] follows among that peer's messages: the answer, a timeout or a lost session.
    ///
    /// The timeout runs from the next time that the socket sends.
    pub fn call<M: ServerRequest<P>>(
        &mut self,
        peer: PeerId,
        message: &M,
        timeout: Duration,
    ) -> Result<Call<M>, SendError> {
        self.buffer.clear();
        encode_request(Call::from_bits(0), message, &mut self.buffer)?;
        self.endpoint
            .with_mut(|endpoint| endpoint.call(peer, &mut self.buffer, timeout))
            .map(Call::from_bits)
    }

    /// Answers a peer's request. It takes only the first answer, if that is in time.
    ///
    /// ```
    /// # use sendtable::{ClientRequest, PeerId, Protocol, Request, Server};
    /// # fn on_buy<P: Protocol, Buy: ClientRequest<P>>(
    /// #     server: &mut Server<P>, peer: PeerId, request: Request<Buy>, sell: fn(Buy) -> Buy::Answer,
    /// # ) -> Result<(), sendtable::SendError> {
    /// server.reply(peer, request.call, &sell(request.message))
    /// # }
    /// ```
    pub fn reply<M: ClientRequest<P>>(
        &mut self,
        peer: PeerId,
        call: Call<M>,
        answer: &M::Answer,
    ) -> Result<(), SendError> {
        self.buffer.clear();
        encode_reply(call, Ok(answer), &mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.send(peer, &self.buffer))
    }
}
