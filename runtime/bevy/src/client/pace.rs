//! Runs the fixed schedule by the server's clock.
//!
//! Bevy's own loop adds each frame's time to its accumulator before it steps, so no value put
//! there can hold it back. It is switched off instead, and this loop takes its place.

use bevy_app::FixedMain;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use sendtable::{Frame, Protocol};

use crate::NetClient;
use crate::clock::timestep;

/// The frame and the tick rate, if there is a clock to follow.
fn pace<P: Protocol>(client: &NetClient<P>) -> Option<(Frame, u32)> {
    client.frame().zip(client.tick_rate())
}

pub(super) fn is_free<P: Protocol>(client: Option<Res<NetClient<P>>>) -> bool {
    client.and_then(|client| pace(&client)).is_none()
}

pub(super) fn run_due_steps<P: Protocol>(world: &mut World) {
    let Some((frame, tick_rate)) = world.get_resource().and_then(pace::<P>) else { return };
    let timestep = timestep(tick_rate);
    let mut fixed = world.resource_mut::<Time<Fixed>>();
    fixed.set_timestep(timestep);
    // Games blend what they move in the fixed schedule by the overstep.
    let overstep = fixed.overstep();
    fixed.discard_overstep(overstep);
    fixed.accumulate_overstep(timestep.mul_f32(frame.tick_fraction));

    for _ in 0..frame.ticks_due {
        world.resource_mut::<Time<Fixed>>().advance_by(timestep);
        *world.resource_mut::<Time>() = world.resource::<Time<Fixed>>().as_generic();
        world.run_schedule(FixedMain);
    }
    *world.resource_mut::<Time>() = world.resource::<Time<Virtual>>().as_generic();
}
