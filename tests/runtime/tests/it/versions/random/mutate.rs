//! Random changes to a schema, mostly with the hints that they call for.

use fastrand::Rng;

use super::expressions;
use super::spec::{Base, Count, Field, Name, Record, Spec, Variant, pick};

struct Mutator<'a> {
    rng: &'a mut Rng,
    /// Each part changes once in this many.
    rarity: u32,
    only_cosmetic: bool,
    may_refuse: bool,
    changes_wire: bool,
}

impl Spec {
    /// Changes the schema, and says whether that changes its wire.
    pub fn mutate(&mut self, rng: &mut Rng) -> bool {
        let (rarity, only_cosmetic) = (pick(&[8, 20, 60], rng), rng.u8(..8) == 0);
        let mut mutator =
            Mutator { rng, rarity, only_cosmetic, may_refuse: true, changes_wire: false };
        for message in &mut self.messages {
            mutator.record(message, 0);
            mutator.rename(&mut message.name);
        }
        if self.messages.len() > 1 && mutator.strikes() {
            self.messages.pop();
        }
        if mutator.strikes() {
            self.messages.push(Record::random(1, 0, mutator.rng));
        }
        mutator.may_refuse = false;
        mutator.record(&mut self.entity, 0);
        if mutator.strikes() {
            self.max_entities = pick(&[64, 1024], mutator.rng);
        }
        if mutator.strikes() {
            self.delivery = "unordered";
        }
        mutator.changes_wire
    }
}

impl Mutator<'_> {
    /// Whether to make a change to the wire here.
    fn strikes(&mut self) -> bool {
        let strikes = !self.only_cosmetic && self.rng.u32(..self.rarity) == 0;
        self.changes_wire |= strikes;
        strikes
    }

    fn hints(&mut self) -> bool {
        self.rng.u8(..16) > 0
    }

    fn rename(&mut self, name: &mut Name) {
        if self.strikes() {
            // Without its hint a rename may pass as a removal and an addition, which has another meaning.
            *name = if self.hints() {
                Name { revision: 1, has_hint: true, ..*name }
            } else {
                Name::new(self.rng)
            };
        }
    }

    fn record(&mut self, record: &mut Record, depth: u8) {
        let old_integers = record.integers();
        if record.fields.len() > 1 && self.strikes() {
            let field = record.fields.remove(self.rng.usize(..record.fields.len()));
            if self.hints() {
                record.removed.push(format!(
                    "{} = {}",
                    field.name.text('f'),
                    field.literal(self.rng)
                ));
            }
        }
        record.fields.iter_mut().for_each(|field| self.field(field, depth));
        if record.fields.len() > 1 && self.strikes() {
            let by = self.rng.usize(1..record.fields.len());
            record.fields.rotate_left(by);
        }
        if self.strikes() {
            let field = Field {
                default: self.hints().then(|| self.rng.u64(..)),
                ..Field::random(depth, self.rng)
            };
            record.fields.insert(self.rng.usize(..=record.fields.len()), field);
        }
        if !old_integers.is_empty() && self.strikes() {
            self.convert(record, &old_integers);
        }
    }

    /// Makes a new field from the old ones, and an old one from the new ones, which may then go.
    fn convert(&mut self, record: &mut Record, old: &[String]) {
        let base = Base::Int(self.rng.i32(-9..5), self.rng.i32(5..300));
        let (count, optional, default) = (Count::One, false, None);
        let field = Field { base, count, optional, default, ..Field::random(2, self.rng) };
        record.upgrade.push(format!(
            "{} = \"{}\"",
            field.name.text('f'),
            expressions::random(old, 3, self.rng)
        ));
        record.fields.insert(self.rng.usize(..=record.fields.len()), field);

        let made = &old[self.rng.usize(..old.len())];
        if self.rng.bool() {
            record.fields.retain(|field| field.name.text('f') != *made);
        }
        record
            .downgrade
            .push(format!("{made} = \"{}\"", expressions::random(&record.integers(), 3, self.rng)));
    }

    fn give_default(&mut self, field: &mut Field) {
        if self.hints() {
            field.default = Some(self.rng.u64(..));
        }
    }

    fn give_outside(&mut self, field: &mut Field) {
        let options = ["clamp", "default", "refuse"];
        field.outside =
            self.hints().then(|| pick(&options[..2 + usize::from(self.may_refuse)], self.rng));
        if field.outside == Some("default") {
            field.default = Some(self.rng.u64(..));
        }
    }

    fn field(&mut self, field: &mut Field, depth: u8) {
        self.rename(&mut field.name);
        if self.strikes() {
            field.optional ^= true;
            self.give_default(field);
        }
        match field.count {
            Count::Array(_) if self.strikes() => {
                field.count = Count::Array(pick(&[1, 4], self.rng));
                self.give_default(field);
            }
            Count::One | Count::List(_) if self.rng.bool() && self.strikes() => {
                field.count = if field.count == Count::One {
                    Count::List(pick(&[1, 3], self.rng))
                } else {
                    Count::One
                };
                self.give_outside(field);
                self.give_default(field);
            }
            Count::Map(..) if self.strikes() => {
                field.count =
                    pick(&[Count::Map(4, 3), Count::Map(9, 2), Count::Map(99, 5)], self.rng);
                self.give_outside(field);
            }
            Count::List(_) if self.strikes() => {
                field.count = Count::List(pick(&[1, 2, 5], self.rng));
                self.give_outside(field);
            }
            _ => {}
        }
        if self.base(&mut field.base, depth) {
            self.give_outside(field);
        }
        field.clamp =
            matches!(field.base, Base::Int(..) | Base::Blob("string", _)) && self.rng.bool();
    }

    /// Returns whether the change calls for `outside`.
    fn base(&mut self, base: &mut Base, depth: u8) -> bool {
        match base {
            Base::Struct(record) => {
                record.name = Name::new(self.rng);
                self.record(record, depth + 1);
                return false;
            }
            Base::Enum(name, variants, removed) => {
                *name = Name::new(self.rng);
                return self.variants(variants, removed, depth + 1);
            }
            Base::Flags(_, names) => {
                names.iter_mut().for_each(|name| self.rename(name));
                if self.strikes() {
                    names.insert(0, Name::new(self.rng));
                }
                return false;
            }
            _ if !self.strikes() => return false,
            Base::Duration(_, steps) if self.rng.bool() => {
                *steps *= 5;
                return false;
            }
            Base::Duration(max, _) => *max += 7,
            Base::Set(max, _) if self.rng.bool() => *max = pick(&[2, 200], self.rng),
            Base::Set(_, len) => *len -= 1,
            &mut Base::Int(min, max) if self.rng.u8(..3) == 0 => {
                *base = Base::Float(
                    "f32",
                    pick(&[Some((min.min(1), max, 4)), Some((-2, 9, 1)), None], self.rng),
                );
            }
            Base::Float("f32", _) if self.rng.u8(..3) == 0 => *base = Base::Int(-5, 20),
            Base::Float(name @ ("vec2" | "vec3"), _) if self.rng.u8(..3) == 0 => {
                *name = if *name == "vec2" { "vec3" } else { "vec2" };
                return false;
            }
            Base::Plain("bool" | "tick" | "ref") => *base = Base::Int(0, 5),
            Base::Plain(_) => *base = Base::Int(-3, 100),
            Base::Int(..) if self.rng.u8(..4) == 0 => {
                *base = Base::Plain(pick(&["u64", "varint", "svarint", "i128"], self.rng))
            }
            Base::Int(min, max) => (*min, *max) = (*min - 1, *max + pick(&[-1, 0, 500], self.rng)),
            Base::Float(_, Some((_, _, steps))) if self.rng.bool() => {
                *steps *= 2;
                return false;
            }
            Base::Float(_, grid @ Some(_)) => *grid = self.rng.bool().then_some((-10, 7, 4)),
            Base::Float(_, grid) => *grid = Some((-100, 100, 8)),
            Base::ByBits(_, bits) => {
                *bits += 3;
                return false;
            }
            Base::Blob(_, max) => {
                *max = if *max > 4 && self.rng.bool() { *max / 2 } else { *max + 9 }
            }
        }
        true
    }

    fn variants(
        &mut self,
        variants: &mut Vec<Variant>,
        removed: &mut Vec<(String, u32)>,
        depth: u8,
    ) -> bool {
        if variants.len() > 2 && self.strikes() {
            let gone = variants.remove(self.rng.usize(..variants.len()));
            if self.hints() {
                removed.push((gone.record.name.text('V'), variants[0].record.name.id));
            }
        }
        for variant in variants.iter_mut() {
            self.record(&mut variant.record, depth);
            self.rename(&mut variant.record.name);
        }
        if self.strikes() {
            variants.reverse();
        }
        if !self.strikes() {
            return false;
        }
        let plainest =
            variants.iter().min_by_key(|it| it.record.fields.len()).map(|it| it.record.name.id);
        let fallback = plainest.filter(|_| self.rng.u8(..3) > 0);
        variants.insert(
            self.rng.usize(..variants.len()),
            Variant { record: Record::random(0, depth, self.rng), fallback },
        );
        fallback.is_none()
    }
}
