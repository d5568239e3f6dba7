//! Joins the pieces that the derives and `protocol!` embed into one schema.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ptr;

use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{binary, validate};

use crate::protocol::constants::Constant;
use crate::protocol::embedded::Described;
use crate::{Entity, ProtocolError};

/// What one macro call knows of the schema.
#[derive(Eq)]
pub struct Fragment {
    /// What it declares.
    pub role: Role,
    /// The type's name in Rust.
    pub name: &'static str,
    /// The binary form of a list: the declaration's table, and a table of the unnamed types that
    /// it holds. `{ "$" = n }` stands for the constant at position n of `uses`.
    pub tree: &'static [u8],
    /// What each placeholder in the tree stands for.
    pub uses: &'static [(&'static str, Use)],
}

/// What a [`Fragment`] declares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A struct, which `protocol!` may make a message.
    Struct,
    /// An enum.
    Enum,
    /// A `transparent` struct.
    Alias,
    /// A struct with `names`.
    Flags,
    /// Nothing: the type is the built-in one of this name.
    BuiltIn,
    /// An entity.
    Entity,
    /// The input.
    Input,
    /// The top level.
    Protocol,
    /// Nothing: the type comes from a schema file.
    Generated,
    /// Nothing: the type's derive has failed, and has said why.
    Broken,
}

/// A type that a [`Fragment`] names. A handle's target is never embedded, so it may refer back.
#[derive(PartialEq, Eq)]
pub enum Use {
    /// A field's type.
    Value(&'static Fragment),
    /// The entity of this Rust name.
    Entity(&'static str),
    /// The table of this name.
    Table(&'static str),
    /// A number in an option.
    Constant(Constant),
}

impl Use {
    /// A field's type, which must have been derived.
    pub const fn value(held: &'static Fragment) -> Self {
        assert!(
            !matches!(held.role, Role::Generated),
            "a derived type cannot hold a type that a schema file declares"
        );
        Self::Value(held)
    }

    /// An `Id<E>`.
    pub const fn entity<E: Entity>() -> Self {
        Self::Entity(E::WIRE_NAME)
    }
}

impl Fragment {
    /// A fragment that declares nothing.
    pub const fn bare(role: Role) -> Self {
        Self { role, name: "", tree: &[], uses: &[] }
    }

    /// Whether `protocol!` may list it in this role.
    pub const fn can_be(&self, role: Role) -> bool {
        self.role as u8 == role as u8 || matches!(self.role, Role::Broken)
    }

    fn keyword(&self) -> &'static str {
        match self.role {
            Role::Enum => "enum",
            Role::Alias => "type",
            Role::Flags => "flags",
            Role::Entity => "entity",
            Role::Input => "input",
            _ => "struct",
        }
    }
}

// A constant may be duplicated in memory, so the address is only a shortcut.
impl PartialEq for Fragment {
    fn eq(&self, other: &Self) -> bool {
        let parts = |it: &Self| (it.name, it.role, it.tree, it.uses);
        ptr::eq(self, other) || parts(self) == parts(other)
    }
}

/// The schema of a `protocol!`, given the fragment of each type that it lists, by name.
pub fn assemble(protocol: &'static Fragment, listed: &[(&str, &'static Fragment)]) -> Described {
    let (mut root, aliases) = parts(protocol)?;
    let mut assembly = SchemaAssembler::default();
    assembly.taken.insert(protocol.name.into());
    assembly.taken.extend(declarations(&mut root).map(|pair| pair.key.clone()));
    for &(name, fragment) in listed {
        assembly.known.entry(fragment.name).or_default().push((fragment, name.into()));
    }

    let names = assembly.adopt(protocol, aliases)?;
    let listed: BTreeMap<_, _> = listed.iter().copied().collect();
    for declaration in declarations(&mut root) {
        rename(&mut declaration.value, &names);
        if let Some(fragment) = listed.get(declaration.key.as_str())
            && let Data::Map(pairs) = &mut declaration.value.data
        {
            pairs.extend(assembly.body(fragment)?);
        }
    }
    root.extend(assembly.declared);

    validate(&Data::Map(root).into()).map_err(|mistakes| {
        let lines: String = mistakes.iter().map(|mistake| format!("\n  {mistake}")).collect();
        ProtocolError(format!(
            "the types of `{}` do not make a valid schema:{lines}",
            protocol.name
        ))
    })
}

/// The declarations that become Rust types.
fn declarations(root: &mut [Pair]) -> impl Iterator<Item = &mut Pair> {
    let kinds = root.iter_mut().filter(|pair| !matches!(&*pair.key, "protocol" | "channel"));
    kinds.flat_map(|kind| match &mut kind.value.data {
        Data::Map(pairs) => pairs.as_mut_slice(),
        _ => &mut [],
    })
}

/// The keys of a fragment's own table, and its aliases.
fn parts(fragment: &Fragment) -> Result<(Vec<Pair>, Vec<Pair>), ProtocolError> {
    let tree = binary::read(fragment.tree).map(|mut tree| {
        fill_constants(&mut tree, fragment);
        tree
    });
    if let Ok(Node { data: Data::List(items), .. }) = tree
        && let Ok([body, aliases]) = <[Node; 2]>::try_from(items)
        && let (Data::Map(body), Data::Map(aliases)) = (body.data, aliases.data)
    {
        return Ok((body, aliases));
    }
    Err(ProtocolError(format!("the description of `{}` cannot be read", fragment.name)))
}

fn fill_constants(node: &mut Node, fragment: &Fragment) {
    if let Some(&Node { data: Data::Int(position), .. }) = node.get("$")
        && let Some((_, Use::Constant(constant))) = fragment.uses.get(position as usize)
    {
        node.data = constant.data();
    }
    match &mut node.data {
        Data::List(items) => items.iter_mut().for_each(|item| fill_constants(item, fragment)),
        Data::Map(pairs) => pairs.iter_mut().for_each(|it| fill_constants(&mut it.value, fragment)),
        _ => {}
    }
}

/// A fragment's names for other types, each with that type's name in the whole schema.
type Names = BTreeMap<String, String>;

#[derive(Default)]
struct SchemaAssembler {
    taken: BTreeSet<String>,
    /// The types that have a name in the schema, by their name in Rust.
    known: BTreeMap<&'static str, Vec<(&'static Fragment, String)>>,
    /// Top-level keys for the types that are held but not listed.
    declared: Vec<Pair>,
}

impl SchemaAssembler {
    /// The keys of a type's table, after declaring all that it holds.
    fn body(&mut self, fragment: &'static Fragment) -> Result<Vec<Pair>, ProtocolError> {
        let (mut body, aliases) = parts(fragment)?;
        let names = self.adopt(fragment, aliases)?;
        rename_pairs(&mut body, &names);
        Ok(body)
    }

    fn adopt(&mut self, fragment: &Fragment, aliases: Vec<Pair>) -> Result<Names, ProtocolError> {
        let mut names = Names::new();
        for (placeholder, used) in fragment.uses {
            let name = match *used {
                Use::Value(held) => self.name_of(held)?,
                Use::Entity(name) => {
                    let mut same_name = self.known.get(name).into_iter().flatten();
                    let entity = same_name.find(|(it, _)| it.role == Role::Entity);
                    entity.map_or(name, |(_, listed)| listed).into()
                }
                Use::Table(name) => name.into(),
                Use::Constant(_) => continue,
            };
            names.insert(placeholder.to_string(), name);
        }
        // Each names only those before it.
        for mut alias in aliases {
            rename(&mut alias.value, &names);
            let name = self.fresh_name(&alias.key);
            self.declare(sendtable_schema::keys::keyword_of(&alias.value), &name, alias.value);
            names.insert(alias.key, name);
        }
        Ok(names)
    }

    fn name_of(&mut self, fragment: &'static Fragment) -> Result<String, ProtocolError> {
        if fragment.role == Role::BuiltIn {
            return Ok(fragment.name.into());
        }
        let mut same_name = self.known.get(fragment.name).into_iter().flatten();
        if let Some((_, name)) = same_name.find(|(known, _)| *known == fragment) {
            return Ok(name.clone());
        }
        let name = self.fresh_name(fragment.name);
        self.known.entry(fragment.name).or_default().push((fragment, name.clone()));
        let body = self.body(fragment)?;
        self.declare(fragment.keyword(), &name, Data::Map(body).into());
        Ok(name)
    }

    /// Types in different modules may share a name. A held type's name is outside the
    /// fingerprint, so the later one can simply be numbered.
    fn fresh_name(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_string();
        for number in 2.. {
            if self.taken.insert(name.clone()) {
                break;
            }
            name = format!("{wanted}{number}");
        }
        name
    }

    fn declare(&mut self, keyword: &str, name: &str, body: Node) {
        self.declared.push(Pair::new(keyword, Data::Map([Pair::new(name, body)].into())));
    }
}

fn rename(node: &mut Node, names: &Names) {
    match &mut node.data {
        Data::List(items) => items.iter_mut().for_each(|item| rename(item, names)),
        Data::Map(pairs) => rename_pairs(pairs, names),
        _ => {}
    }
}

fn rename_pairs(pairs: &mut [Pair], names: &Names) {
    for pair in pairs {
        match (pair.key.as_str(), &mut pair.value.data) {
            ("type", Data::Text(text)) => {
                let start = text.find('<').map_or(0, |at| at + 1);
                let range = start..text.trim_end_matches('>').len().max(start);
                if let Some(name) = names.get(&text[range.clone()]) {
                    text.replace_range(range, name);
                }
            }
            ("fields" | "variants" | "data" | "key" | "reply", _) => rename(&mut pair.value, names),
            _ => {}
        }
    }
}
