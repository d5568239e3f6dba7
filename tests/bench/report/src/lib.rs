//! Collects a benchmark's figures and prints them as Markdown or as JSON lines.

/// One benchmark's figures, in the order they were added.
#[derive(Default)]
pub struct Report {
    figures: Vec<Figure>,
}

struct Figure {
    subject: String,
    case: String,
    metric: String,
    value: f64,
}

impl Report {
    /// Records one figure.
    pub fn add(&mut self, subject: &str, case: &str, metric: &str, value: f64) {
        let (subject, case, metric) = (subject.into(), case.into(), metric.into());
        self.figures.push(Figure { subject, case, metric, value });
    }

    /// Prints a figure a line if the command line holds `--json`, and otherwise a table.
    pub fn print(&self) {
        if std::env::args().any(|arg| arg == "--json") {
            self.figures.iter().for_each(Figure::print_json);
        } else {
            self.print_table();
        }
    }

    fn distinct(&self, part: fn(&Figure) -> &str) -> Vec<&str> {
        let mut seen = Vec::new();
        for name in self.figures.iter().map(part) {
            if !seen.contains(&name) {
                seen.push(name);
            }
        }
        seen
    }

    fn print_table(&self) {
        let cases = self.distinct(|figure| &figure.case);
        let metrics = self.distinct(|figure| &figure.metric);
        println!("| {} | {} |", metrics.join(" / "), cases.join(" | "));
        println!("|---|{}", "---|".repeat(cases.len()));
        for subject in self.distinct(|figure| &figure.subject) {
            let cells: Vec<_> =
                cases.iter().map(|case| self.cell(subject, case, &metrics)).collect();
            println!("| {subject} | {} |", cells.join(" | "));
        }
    }

    fn cell(&self, subject: &str, case: &str, metrics: &[&str]) -> String {
        let values: Vec<_> = metrics
            .iter()
            .map(|metric| {
                let is_it =
                    |it: &&Figure| it.subject == subject && it.case == case && it.metric == *metric;
                self.figures.iter().find(is_it).map_or_else(|| "-".into(), Figure::rounded)
            })
            .collect();
        values.join(" / ")
    }
}

impl Figure {
    fn rounded(&self) -> String {
        let decimals = match self.value {
            value if value.fract() == 0.0 || value >= 100.0 => 0,
            value if value >= 10.0 => 1,
            _ => 2,
        };
        format!("{:.decimals$}", self.value)
    }

    fn print_json(&self) {
        let [subject, case, metric] = [&self.subject, &self.case, &self.metric]
            .map(|text| serde_json::Value::from(text.as_str()));
        let value = serde_json::Value::from(self.value);
        println!(r#"{{"subject":{subject},"case":{case},"metric":{metric},"value":{value}}}"#);
    }
}

/// The subjects or cases that a command line names, or all if it names none.
pub fn choose<T: Copy>(
    all: &[T],
    name: fn(&T) -> &str,
    names: Vec<String>,
) -> Result<Vec<T>, String> {
    let find = |wanted: &String| {
        all.iter().find(|it| name(it) == wanted).copied().ok_or_else(|| {
            let known: Vec<_> = all.iter().map(name).collect();
            format!("{wanted:?} is not one of: {}", known.join(", "))
        })
    };
    if names.is_empty() { Ok(all.to_vec()) } else { names.iter().map(find).collect() }
}
