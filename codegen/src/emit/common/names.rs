//! Names in languages that have no raw identifiers. A valid schema is never refused for one.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};

/// Names that must differ from each other, and from those that a language keeps.
pub(crate) struct Scope {
    taken: HashSet<String>,
    is_reserved: fn(&str) -> bool,
}

impl Scope {
    pub fn new(is_reserved: fn(&str) -> bool) -> Self {
        Self { taken: HashSet::new(), is_reserved }
    }

    /// The name if it is free, or else with `_`, `_2`, `_3` and so on.
    pub fn claim(&mut self, wanted: &str) -> String {
        let numbered = (2_u64..).map(|number| format!("{wanted}_{number}"));
        let mut candidates = [wanted.to_owned(), format!("{wanted}_")].into_iter().chain(numbered);
        let free = candidates.find(|name| !(self.is_reserved)(name) && !self.taken.contains(name));
        free.inspect(|name| _ = self.taken.insert(name.clone())).unwrap_or_default()
    }

    /// Claims each. Those that are free go first, so that an escape never takes another's own name.
    pub fn claim_all(&mut self, wanted: impl IntoIterator<Item = String>) -> Vec<String> {
        let is_free = |name: &String| !(self.is_reserved)(name) && self.taken.insert(name.clone());
        let wanted: Vec<_> = wanted.into_iter().collect();
        let free: Vec<_> = wanted.iter().map(is_free).collect();
        let names = wanted.into_iter().zip(free);
        names.map(|(name, is_free)| if is_free { name } else { self.claim(&name) }).collect()
    }
}

/// Whether `name` is among `words`, which have spaces between them.
pub(crate) fn is_one_of(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

/// `snake_case`, which starts with a letter and has no two underscores in a row.
pub(crate) fn snake(name: &str) -> String {
    let name = name.to_snake_case();
    if name.starts_with(char::is_alphabetic) { name } else { format!("n{name}") }
}

/// `PascalCase`, which starts with a letter. It is all capitals only if its words are letters.
pub(crate) fn pascal(name: &str) -> String {
    let name = name.to_upper_camel_case();
    if name.starts_with(char::is_alphabetic) { name } else { format!("N{name}") }
}

/// The keywords of C and C++, and the macros in lower case that their systems define.
const C_WORDS: &str = "\
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch cdecl char class \
    co_await co_return co_yield compl complex concept const const_cast consteval constexpr \
    constinit continue contract_assert decltype default delete do double dynamic_cast else emit \
    enum environ errno explicit export extern false far float for foreach forever friend goto \
    h_errno hyper i386 if imaginary inline int interface linux long major math_errhandling minor \
    mips mutable namespace near new noexcept noreturn not not_eq nullptr offsetof operator or or_eq \
    pascal private protected public register reinterpret_cast requires restrict return s_addr \
    sa_handler sa_sigaction si_addr si_pid si_status si_uid si_value st_atime st_ctime st_mtime \
    sched_priority short signals signed sizeof slots small sparc static static_assert static_cast \
    stderr stdin stdout struct sun switch template this thread_local throw true try typedef typeid \
    typename typeof typeof_unqual union unix unsigned using virtual void volatile while xor xor_eq";

/// Whether C or C++ may already have a use for a name in lower case.
pub(crate) fn is_c_word(name: &str) -> bool {
    name.ends_with("_t") || is_one_of(C_WORDS, name)
}
