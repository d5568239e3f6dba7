//! What a version's model makes of the deltas in its demo. The file itself has the plain coder's.

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use sendtable::__tools::Samples;
use sendtable_schema::{Schema, Versions};

use crate::failure::Result;
use crate::samples::add_demo;
use crate::table;

/// The mean bits of an entity or of one of its fields in a delta.
#[derive(serde::Serialize)]
pub struct Cost {
    name: String,
    plain_bits: f64,
    trained_bits: f64,
}

/// Nothing if the version has no model. The profile's own pass reports what is wrong with the demo.
pub fn measure(schema: &Schema, demo: &Path) -> Vec<Cost> {
    let versions =
        schema.coder_model.as_ref().and_then(|_| Versions::new(schema.clone(), Vec::new()).ok());
    let Some(mut samples) = versions.and_then(|it| Samples::new(Arc::new(it)).ok()) else {
        return Vec::new();
    };
    _ = add_demo(&mut samples, demo);
    let mut costs = Vec::new();
    for (entity, cost) in schema
        .entities
        .iter()
        .zip(samples.costs())
        .filter_map(|(entity, cost)| Some((entity, cost?)))
    {
        costs.push(Cost {
            name: entity.name.clone(),
            plain_bits: cost.plain_bits,
            trained_bits: cost.trained_bits,
        });
        costs.extend(entity.fields.iter().zip(cost.field_bits).map(
            |(field, [plain_bits, trained_bits])| Cost {
                name: format!("{}.{}", entity.name, field.name),
                plain_bits,
                trained_bits,
            },
        ));
    }
    costs
}

pub fn write(costs: &[Cost], out: &mut dyn Write) -> Result {
    let row = |cost: &Cost| {
        [cost.name.clone(), format!("{:.1}", cost.plain_bits), format!("{:.1}", cost.trained_bits)]
    };
    table::write(
        out,
        ["a mean delta on the wire", "plain bits", "with the model"],
        costs.iter().map(row).collect(),
    )
}
