//! What both plugins do to an `App`.

use std::any::TypeId;

use bevy_app::{App, Last, MainScheduleOrder, PreStartup};
use bevy_ecs::prelude::*;
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Real, Time};

use crate::{EntityMap, NetError};

type Step = Box<dyn Fn(&mut App) + Send + Sync>;

/// What a plugin's builder has been asked for.
#[derive(Default)]
pub(crate) struct Setup(Vec<(TypeId, Step)>);

impl Setup {
    /// Replaces an earlier step with the same `Key`, so that no system is added twice.
    pub fn add<Key: 'static>(&mut self, step: impl Fn(&mut App) + Send + Sync + 'static) {
        self.0.retain(|(key, _)| *key != TypeId::of::<Key>());
        self.0.push((TypeId::of::<Key>(), Box::new(step)));
    }

    pub fn apply(&self, app: &mut App) {
        assert!(
            !app.world().contains_resource::<Claimed>(),
            "an App takes one ServerPlugin or one ClientPlugin, because each sets the pace of its \
             fixed schedule and owns its replicated components; for a listen server, run two Apps \
             and join them with `sendtable::InProcess`"
        );
        app.insert_resource(Claimed).init_resource::<EntityMap>().add_message::<NetError>();
        app.add_systems(PreStartup, require_time);
        app.world_mut().resource_mut::<MainScheduleOrder>().insert_after(Last, Closing);
        self.0.iter().for_each(|(_, step)| step(app));
    }
}

#[derive(Resource)]
struct Claimed;

/// This waits for the first frame, since plugins may be added in any order.
fn require_time(time: Option<Res<Time<Real>>>) {
    assert!(time.is_some(), "sendtable's plugins need Bevy's `TimePlugin`; add it to the App");
}

/// Runs after `Last`, in which a window that closes writes its `AppExit`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, ScheduleLabel)]
pub(crate) struct Closing;
