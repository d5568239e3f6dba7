//! Two connections joined by simulated links.
