//! The net graph: round trip, loss, the last packets, and bytes a second by channel.

use std::collections::VecDeque;
use std::time::Duration;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Paragraph, RenderDirection, Sparkline, SparklineBar};
use sendtable::{Client, ConnectionStats, PacketOutcome, Time};

use super::{BLUE, DIM, GREEN, RED, YELLOW, panel};
use crate::protocol::Arena;

const SAMPLE_EVERY: Duration = Duration::from_millis(100);
const SAMPLES: usize = 64;

/// Rates are taken over this many samples.
const RATE_SAMPLES: usize = 10;

#[derive(Default)]
pub struct NetGraph {
    /// Newest first.
    samples: VecDeque<(Time, ConnectionStats)>,
    interpolation_delay: Duration,
}

impl NetGraph {
    pub fn sample(&mut self, client: &Client<Arena>, now: Time) {
        if self.samples.front().is_none_or(|&(at, _)| now - at >= SAMPLE_EVERY)
            && let Some(stats) = client.stats()
        {
            self.samples.truncate(SAMPLES - 1);
            self.samples.push_front((now, stats));
            self.interpolation_delay = client.state_stats().interpolation_delay;
        }
    }

    pub fn render_packets(&self, frame: &mut Frame, area: Rect) {
        let Some((_, stats)) = self.samples.front() else {
            return frame.render_widget(panel(" connecting "), area);
        };
        let block = panel(format!(
            " rtt {} ms · loss {:.0}% in, {:.0}% out · interp {} ms ",
            stats.round_trip.as_millis(),
            stats.received_loss * 100.0,
            stats.loss * 100.0,
            self.interpolation_delay.as_millis(),
        ));
        let [trips, legend, packets] =
            Layout::vertical([Length(1), Length(1), Fill(1)]).areas(block.inner(area));
        frame.render_widget(block, area);

        let [name, trips] = Layout::horizontal([Length(12), Fill(1)]).areas(trips);
        let millis = self.samples.iter().map(|(_, stats)| stats.round_trip.as_millis() as u64);
        let bars = Sparkline::default().direction(RenderDirection::RightToLeft);
        let ceiling = millis.clone().max().unwrap_or(0).max(20) * 3 / 2;
        frame.render_widget(" round trip".fg(DIM), name);
        frame.render_widget(bars.clone().data(millis).max(ceiling).fg(GREEN), trips);

        let key =
            [" packets in ".fg(DIM), "state ".fg(BLUE), "messages ".fg(YELLOW), "lost".fg(RED)];
        frame.render_widget(Line::from_iter(key), legend);
        let sizes = stats.received_packets.iter().rev().map(|packet| {
            let (bytes, color) = match packet.outcome {
                PacketOutcome::Arrived if packet.message_bytes > 0 => (packet.bytes, YELLOW),
                PacketOutcome::Arrived => (packet.bytes, BLUE),
                _ => (12, RED),
            };
            SparklineBar::from(bytes as u64).style(Style::new().fg(color))
        });
        frame.render_widget(bars.data(sizes).max(128), packets);
    }

    pub fn render_traffic(&self, frame: &mut Frame, area: Rect) {
        let mut lines = Vec::new();
        let earlier = self.samples.get(RATE_SAMPLES).or(self.samples.back());
        if let Some(((now, new), (then, old))) = self.samples.front().zip(earlier) {
            let seconds = (*now - *then).max(SAMPLE_EVERY).as_secs_f64();
            for ((name, new), (_, old)) in traffic(new).into_iter().zip(traffic(old)) {
                let [down, up] =
                    [0, 1].map(|way| new[way].saturating_sub(old[way]) as f64 / seconds);
                lines.push(format!(" {name:10}").fg(DIM) + format!("{down:7.0}{up:7.0}").into());
            }
        }
        let block = panel(" bytes/s ").title(Line::from(" in    out ").right_aligned().fg(DIM));
        frame.render_widget(Paragraph::new(lines).block(block), area);
    }
}

/// The bytes received and sent so far, by what they carried.
pub fn traffic(stats: &ConnectionStats) -> Vec<(&str, [u64; 2])> {
    let channels = stats.channels.iter().map(|c| (&*c.name, [c.received.bytes, c.sent.bytes]));
    let rest = [
        ("state", [stats.received_state_bytes, stats.sent_state_bytes]),
        ("transfers", [stats.received_transfer_bytes, stats.sent_transfer_bytes]),
        ("packets", [stats.received.bytes, stats.sent.bytes]),
    ];
    channels.chain(rest).collect()
}
