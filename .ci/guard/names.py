"""Every public name of a release is still there: in the crates, in generated code, in the command.

Rust's names are read from rustdoc's pages, which leave out hidden items and private paths.
"""

import html
import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path

from process import GuardError, run
from trees import ROOT, TARGET, Release, cargo, select, todays_binaries

CRATES = ["sendtable", "sendtable-codegen"]
# These hold generated code, from schema files and from derives.
GENERATED = ["test-codec", "codec-twin"]
# One name of each sort. If rustdoc's markup changes, the check must fail rather than find nothing.
LANDMARKS = [
    "sendtable::Server: pub fn spawn<",
    "sendtable::Server: impl<P> Send for Server<P>",
    "sendtable::Protocol: const NAME",
    "sendtable::ServerEvent: variant.Message.field.peer",
    "sendtable::sim::Match: structfield.clients",
    "sendtable_codegen::compile: pub fn compile(",
    "test_codec::everything::ServerHandler: fn on_",
    "sendtable demo dump --from",
]

HEADER = re.compile(
    r'<section id="([^"]*)"(?:(?!<section).)*?class="code-header">(.*?)</h[34]>', re.DOTALL
)
FIELD = re.compile(r'<span id="((?:structfield|variant)\.[^"]*)".*?<code>(.*?)</code>', re.DOTALL)
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
TRAIT_IMPLS = re.compile(
    r'<h2 id="(?:(?:trait|synthetic)-implementations|foreign-impls|implementors)"'
)
BLANKET_IMPLS = '<h2 id="blanket-implementations"'
# The compiler's own auto traits, which stable Rust cannot name.
UNSTABLE_TRAITS = re.compile(r"\b(Freeze|UnsafeUnpin|StructuralPartialEq) for ")


def plain(markup: str) -> str:
    """The code in some markup, on one line."""
    markup = re.sub(r'<div class="where">', " ", markup)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>|ⓘ", "", markup)).split())
    return re.sub(r"(?<=\() |,? (?=\))|,$", "", text.strip())


def signature(markup: str) -> str:
    """A declaration without what its callers cannot notice: the names of its parameters."""
    return re.sub(r"(\(|, )(?:mut )?[a-z_][a-z0-9_]*: ", r"\1", plain(markup))


def page_names(kind: str, page: str) -> Iterator[str]:
    """What one item's page promises."""
    yield kind
    page = page.split(BLANKET_IMPLS)[0]
    own, *impls = TRAIT_IMPLS.split(page)
    members = HEADER.findall(own)
    fields = FIELD.findall(own)
    # Which `impl` block holds a method is free to change.
    yield from (signature(code) for anchor, code in members if not anchor.startswith("impl-"))
    yield from (f"{anchor} is {plain(code)}" for anchor, code in fields)
    for anchor, code in HEADER.findall("".join(impls)):
        header = plain(code)
        if anchor.startswith("impl-") and " !" not in header and not UNSTABLE_TRAITS.search(header):
            # The conditions of an auto trait name private types.
            yield header.split(" where ")[0]

    found = DECLARATION.search(own)
    declaration = found[1] if found else ""
    anchors = [anchor for anchor, _ in members + fields]
    if kind in ("fn", "constant", "type"):
        yield signature(declaration)
    elif kind == "trait":
        yield f"requires exactly {sorted(a for a in anchors if a.startswith('tymethod.'))}"
    elif kind in ("enum", "struct") and not re.search("non_exhaustive|private field", declaration):
        # Users may match or build these in full, so one more variant or field breaks them.
        parts = sorted(a for a in anchors if a.startswith(("variant.", "structfield.")))
        yield f"has exactly {parts}"


def rust_names(crates: Path, programs: Path, features: list[str]) -> set[str]:
    """Takes the workspace that has the crates, and the one whose programs use them."""
    folders = [TARGET / "doc" / package.replace("-", "_") for package in CRATES + GENERATED]
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)
    enabled = ",".join(f"sendtable/{feature}" for feature in features)
    cargo(crates, "doc", "--no-deps", "--lib", f"--features={enabled}", *select(*CRATES))
    cargo(programs, "doc", "--no-deps", "--lib", *select(*GENERATED))

    names: set[str] = set()
    for path in (path for folder in folders for path in folder.rglob("*.*.html")):
        page = path.read_text()
        # Such a page stands at an item's private path.
        if 'http-equiv="refresh"' not in page:
            kind, name, _ = path.name.split(".")
            item = "::".join([*path.parent.relative_to(TARGET / "doc").parts, name])
            names.update(f"{item}: {promise}" for promise in page_names(kind, page))
    return names


def command_names(binaries: Path, *words: str) -> Iterator[str]:
    """A command with its flags, and all its subcommands with theirs."""
    text = run(binaries / "sendtable", *words, "--help")
    command = " ".join(["sendtable", *words])
    yield command
    for flags in re.findall(r"^ {2,6}((?:-\w, )?--[\w-]+|-\w\b)", text, re.MULTILINE):
        yield from (f"{command} {flag}" for flag in flags.split(", "))
    listing = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for word in re.findall(r"^  ([\w-]+)", listing, re.MULTILINE):
        if word != "help":
            yield from command_names(binaries, *words, word)


def check(release: Release) -> str:
    manifest = tomllib.loads((release.original / "runtime/Cargo.toml").read_text())
    features = list(manifest["features"])
    released = rust_names(release.original, release.original, features)
    released.update(command_names(release.binaries))
    for landmark in LANDMARKS:
        if not any(name.startswith(landmark) for name in released):
            raise GuardError(f"cannot find `{landmark}` in the release; has the markup changed?")

    today = rust_names(ROOT, release.upgraded, features) | set(command_names(todays_binaries()))
    if lost := sorted(released - today):
        raise GuardError("\n  ".join([f"{len(lost)} public names are gone or changed", *lost]))
    return f"{len(released)} names, signatures and trait implementations are still there"
