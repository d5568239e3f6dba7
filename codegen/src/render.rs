//! Shows mistakes in their source, as rustc does.

use std::collections::BTreeMap;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use sendtable_schema::{Diagnostic, is_unprintable, printable};

use crate::paths::shown_path;
use crate::sources::Sources;

/// Whether output may hold colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Text alone.
    Plain,
    /// With a terminal's colour codes.
    Colour,
}

pub(crate) fn render(sources: &Sources, mistakes: &[Diagnostic], style: Style) -> String {
    let renderer = if style == Style::Colour { Renderer::styled() } else { Renderer::plain() };
    let texts: Vec<_> =
        (0..).zip(sources.paths()).map(|(file, _)| sanitised(sources.text(file))).collect();
    let render_one = |mistake: &Diagnostic| {
        // The mistake's own file sorts first.
        let mut files = BTreeMap::<_, Vec<_>>::new();
        let primary = (mistake.span, AnnotationKind::Primary.span(sources.range(mistake.span)));
        let related = mistake.related.iter().map(|(span, role)| {
            (*span, AnnotationKind::Context.span(sources.range(*span)).label(printable(role)))
        });
        for (span, annotation) in [primary].into_iter().chain(related) {
            files.entry((span.file != mistake.span.file, span.file)).or_default().push(annotation);
        }
        let snippets = files.into_iter().map(|((_, file), annotations)| {
            let path = printable(&shown_path(sources.path(file)));
            Snippet::source(&texts[file as usize]).path(path).annotations(annotations)
        });
        let title = Level::ERROR.primary_title(printable(&mistake.message));
        renderer.render(&[title
            .elements(snippets)
            .element(Level::HELP.message(printable(&mistake.help)))])
    };
    mistakes.iter().map(render_one).collect::<Vec<_>>().join("\n\n")
}

/// `text` with whatever could steer a terminal replaced, and every offset kept.
fn sanitised(text: &str) -> String {
    let replace = |c: char| match c.len_utf8() {
        _ if matches!(c, '\n' | '\t') || !is_unprintable(c) => c,
        1 => '?',
        2 => '¿',
        _ => char::REPLACEMENT_CHARACTER,
    };
    text.chars().map(replace).collect()
}
