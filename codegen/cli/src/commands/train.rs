//! `sendtable train`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use sendtable::__tools::{Samples, Training};
use sendtable::DemoError;
use sendtable_codegen::__private::{
    Disk, Lock, load_without_model, model_path, shown_path, write_if_changed,
};
use sendtable_schema::{Schema, Versions, printable};

use crate::failure::{Failure, Result, say};
use crate::samples::{add_demo, progress_bar};
use crate::table;

/// Learn from demos how a protocol's entities change, and write a model that codes them in fewer bits
#[derive(clap::Args)]
pub struct Train {
    /// The schema file; the model goes beside it, ending in .netmodel
    schema: PathBuf,
    /// Demos of real play, of this version or earlier ones
    #[arg(required = true)]
    demos: Vec<PathBuf>,
}

impl Train {
    pub fn run(self, out: &mut dyn Write) -> Result {
        let schema = load_without_model(&self.schema, &Disk)?.schema;
        let (released, older): (Vec<_>, Vec<_>) = Lock::beside(&self.schema, &Disk)?
            .released
            .into_iter()
            .partition(|it| it.version >= schema.version);
        let finding = |error: &dyn std::fmt::Display| {
            Failure::Finding(format!("{}: {error}", shown_path(&self.schema)))
        };
        // Only the way from a demo's version matters here, and none of those in the lock is served.
        let versions =
            Versions::new(Schema { oldest: Some(schema.version), ..schema.clone() }, older)
                .map_err(|error| finding(&error))?;
        let mut samples = Samples::new(Arc::new(versions)).map_err(|error| finding(&error))?;
        for demo in &self.demos {
            match add_demo(&mut samples, demo) {
                // One that a crash has cut short counts as far as it goes.
                Err(error @ DemoError::Truncated { .. }) => {
                    say("warning", &format!("{}: {error}", demo.display()))
                }
                added => added.map_err(|error| Failure::of_demo(demo, &error))?,
            }
        }

        let bar = progress_bar("training");
        let training = samples.train(&mut |done, steps| {
            bar.update(|it| (it.set_len(steps as u64), it.set_pos(done as u64)).1)
        });
        bar.finish_and_clear();
        let header = ["entity", "samples", "held out", "plain bits", "trained bits", "saving"];
        table::write(out, header, rows(&schema, &samples, &training))?;
        if training.model.kinds().is_empty() {
            return Err(Failure::Finding("the demos teach nothing about any entity, so no model was written; record longer play".into()));
        }

        let path = model_path(&self.schema);
        write_if_changed(&path, training.model.bytes())?;
        // Cargo cannot watch for a new file everywhere.
        _ = File::options()
            .append(true)
            .open(&self.schema)
            .and_then(|file| file.set_modified(SystemTime::now()));
        writeln!(
            out,
            "\nThe bits are those of a mean delta in the last fifth of each demo, with a model trained on the rest."
        )?;
        writeln!(
            out,
            "wrote {} ({} bytes), trained on all of it",
            printable(&shown_path(&path)),
            training.model.bytes().len()
        )?;
        if released.iter().any(|it| it.coder_model.as_deref() != Some(&training.model)) {
            say(
                "warning",
                &format!(
                    "version {} is released, and a new model makes a new version: raise `version`",
                    schema.version
                ),
            );
        }
        Ok(())
    }
}

fn rows(schema: &Schema, samples: &Samples, training: &Training) -> Vec<[String; 6]> {
    let kinds = schema.entities.iter().zip(samples.counts()).zip(&training.held_out);
    let rows = kinds.map(|((entity, count), cost)| {
        let verdict = match (count, cost, training.model.kind(entity)) {
            (None, ..) => "left plain: too many cells".into(),
            (_, Some(cost), Some(_)) => {
                format!("{:.1}%", 100.0 * (1.0 - cost.trained_bits / cost.plain_bits))
            }
            (_, None, Some(_)) => "unknown: too little held out".into(),
            (_, Some(cost), None) if cost.trained_bits < cost.plain_bits => {
                "left plain: the model is full".into()
            }
            (_, Some(_), None) => "left plain: none".into(),
            (_, None, None) => "left plain: too few samples".into(),
        };
        let [deltas, plain, trained] = cost.as_ref().map_or_else(Default::default, |cost| {
            [
                cost.deltas.to_string(),
                format!("{:.1}", cost.plain_bits),
                format!("{:.1}", cost.trained_bits),
            ]
        });
        [entity.name.clone(), count.unwrap_or(0).to_string(), deltas, plain, trained, verdict]
    });
    rows.collect()
}
