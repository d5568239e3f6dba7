//! Asks the game for one input for each of the server's ticks. Times are in ticks.

/// After a hitch, the game is asked for no more inputs at once than a server would take.
const MOST_TICKS_DUE: f64 = 16.0;

/// Within this of the arrival tick, the clock closes in gently.
const SLEW_RANGE: f64 = 2.0;

/// How far a game that runs at the tick rate may drift before a frame gets no input, or two.
const SLACK: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub(super) struct InputClock {
    time: f64,
    /// The time up to which the game has been asked for inputs.
    issued: f64,
}

impl InputClock {
    /// One input is due at once.
    pub fn new(arrival: f64) -> Self {
        Self { time: arrival, issued: arrival - 1.5 }
    }

    /// Returns how many inputs are due. A lead over `arrival` of up to `most_lead` is waited off,
    /// since the server still has those inputs to work through; it has dropped any more.
    pub fn advance(&mut self, elapsed: f64, arrival: f64, most_lead: f64) -> u32 {
        let error = arrival - (self.time + elapsed);
        let step = if error < -most_lead {
            (self.time, self.issued) = (self.time + error, self.issued + error);
            elapsed
        } else if error.abs() > SLEW_RANGE {
            if error < 0.0 { 0.0 } else { elapsed + error }
        } else {
            elapsed + error * (elapsed / 8.0).min(1.0)
        };
        self.time += step;

        let (owed, usual) = (self.time - self.issued, elapsed.round());
        let is_in_step = usual >= 1.0
            && (step - usual).abs() < SLACK
            && (-SLACK..1.0 + SLACK).contains(&(owed - usual));
        let due = if is_in_step { usual } else { owed.floor().max(0.0) };
        self.issued += due;
        due.min(MOST_TICKS_DUE) as u32
    }

    pub fn fraction(self) -> f32 {
        (self.time - self.issued).clamp(0.0, 1.0) as f32
    }
}
