"""Code that a release's `sendtable generate` wrote, and a user committed, still compiles."""

import re

from process import GuardError, run
from trees import Release, cargo

INCLUDE = re.compile(r'sendtable::include_protocol!\("(\w+)"\);')


def check(release: Release) -> str:
    """Builds the codec tests' schemas, which use every type and option, from generated files."""
    package = release.upgraded / "tests/codec"
    schemas = {path.stem: path for path in (package / "schemas").glob("*.toml")}
    program = package / "src/bin/committed"
    program.mkdir(parents=True, exist_ok=True)
    stems: set[str] = set()

    def include_generated(found: re.Match[str]) -> str:
        stem = found[1]
        # The build script writes one schema itself.
        if stem not in schemas:
            return ""
        run(release.binaries / "sendtable", "generate", schemas[stem], "-o", program / f"{stem}.rs")
        stems.add(stem)
        return f'include!("{stem}.rs");'

    source = INCLUDE.sub(include_generated, (package / "src/lib.rs").read_text())
    if not stems:
        raise GuardError(f"{package} includes no protocol")
    (program / "main.rs").write_text(f"{source}\nfn main() {{}}\n")
    cargo(release.upgraded, "build", "--package=test-codec", "--bin=committed")
    return f"the generated code of {len(stems)} schemas compiles"
