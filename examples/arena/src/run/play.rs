//! The player's loop.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::Duration;

use sendtable::{DisconnectReason, Recorder, Ticker, Time};

use super::seat::{Bots, Seat};
use super::{FAREWELL, Limit, create_demo, demo_failure, has_terminal, summary};
use crate::Result;
use crate::bot::Bot;
use crate::options::{Crew, Options};
use crate::rules::{IDLE, TICK_RATE};
use crate::ui::{Action, Keys, NetGraph, Picture, Screen};

const SECONDS_WITHOUT_TERMINAL: Duration = Duration::from_secs(5);

pub fn play(
    mut seat: Seat,
    address: &str,
    bots: Crew,
    demo: Option<&Path>,
    options: &Options,
) -> Result<()> {
    let mut bots = Bots::connect(address, bots)?;
    let mut recorder = demo.map(create_demo).transpose()?.map(|file| seat.client.record(file));
    let mut pilot = Pilot::new()?;
    let unattended = matches!(pilot, Pilot::Bot(_)).then_some(SECONDS_WITHOUT_TERMINAL);
    let limit = Limit::new(options.seconds.or(unattended));

    let mut ticker = Ticker::new(TICK_RATE);
    let mut stats = None;
    while seat.view.ending.is_none() {
        let now = ticker.wait();
        stats = seat.client.stats().or(stats);
        if limit.is_reached(now) || pilot.frame(&mut seat, now)?.is_break() {
            break;
        }
        bots.frame(now)?;
        recorder.as_mut().map(Recorder::write).transpose().map_err(demo_failure)?;
    }
    drop(pilot);
    if let Some(stats) = &stats {
        summary::game(&seat.view.tally);
        summary::network(&seat.client, stats);
    }

    seat.client.disconnect("bye");
    bots.leave();
    let deadline = Ticker::now() + FAREWELL;
    while !(seat.view.ending.is_some() && bots.have_left()) && Ticker::now() < deadline {
        let now = ticker.wait();
        seat.frame(now, |_, _| IDLE)?;
        bots.frame(now)?;
    }
    recorder.map(Recorder::finish).transpose().map_err(demo_failure)?;
    match (seat.view.failure, seat.view.ending) {
        (Some(failure), _) => Err(failure.into()),
        (None, None | Some(DisconnectReason::Local)) if stats.is_some() => Ok(()),
        (None, None | Some(DisconnectReason::Local)) => {
            Err(format!("no answer from {address}").into())
        }
        (None, Some(reason)) => Err(format!("{address}: {reason}").into()),
    }
}

enum Pilot {
    Person { screen: Box<Screen>, keys: Keys, graph: NetGraph },
    Bot(Bot),
}

impl Pilot {
    fn new() -> Result<Self> {
        if !has_terminal() {
            return Ok(Self::Bot(Bot::new(fastrand::u64(..))));
        }
        let screen = Box::new(Screen::open()?);
        Ok(Self::Person { screen, keys: Keys::default(), graph: NetGraph::default() })
    }

    /// Breaks when the player quits.
    fn frame(&mut self, seat: &mut Seat, now: Time) -> Result<ControlFlow<()>> {
        let (screen, keys, graph) = match self {
            Self::Bot(bot) => return seat.bot_frame(now, bot).map(ControlFlow::Continue),
            Self::Person { screen, keys, graph } => (screen, keys, graph),
        };
        while let Some(key) = screen.key()? {
            match keys.press(key) {
                Some(Action::Quit) => return Ok(ControlFlow::Break(())),
                Some(Action::Say(text)) => seat.say(text)?,
                None => {}
            }
        }
        let scene = seat.frame(now, |scene, map| keys.command(scene, map))?;
        graph.sample(&seat.client, now);
        screen.draw(&Picture {
            title: seat.client.level().map_or("connecting".to_owned(), |level| level.name),
            scene: &scene,
            view: &seat.view,
            graph: Some(graph),
            footer: keys.footer(),
        })?;
        Ok(ControlFlow::Continue(()))
    }
}
