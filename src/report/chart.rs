//! Line charts, laid out for the template's SVG. Colours are left to the style sheet, which knows dark mode.

/// Where the least and the greatest value of each axis lie in the template's box.
const X_SPAN: [f64; 2] = [60.0, 358.0];
const Y_SPAN: [f64; 2] = [210.0, 12.0];
const COLOURS: usize = 8;
/// The colour that `report.css` keeps grey.
pub(super) const GREY: usize = 7;
const MOST_DOTS: usize = 30;
const MOST_POINTS: usize = 500;

#[derive(Clone)]
pub(super) struct Series {
    pub name: String,
    pub colour: usize,
    pub is_dashed: bool,
    pub points: Vec<Dot>,
}

#[derive(Clone, Copy)]
pub(super) struct Dot {
    pub x: f64,
    pub y: f64,
    pub interval: Option<[f64; 2]>,
}

impl Series {
    pub fn new(name: impl ToString, colour: usize, points: impl Iterator<Item = (f64, f64)>) -> Self {
        let points = points.map(|(x, y)| Dot { x, y, interval: None }).collect();
        Self { name: name.to_string(), colour, is_dashed: false, points }
    }
}

pub(super) struct Chart {
    pub title: String,
    pub x_name: String,
    pub x_ticks: Vec<(String, String)>,
    pub y_ticks: Vec<(String, String)>,
    pub lines: Vec<Line>,
}

pub(super) struct Line {
    pub name: String,
    pub colour: usize,
    pub is_dashed: bool,
    pub path: String,
    pub intervals: String,
    /// Each with its tip.
    pub dots: Vec<(String, String, String)>,
}

/// Round values that cover all the given ones.
struct Axis {
    ticks: Vec<f64>,
    step: f64,
    span: [f64; 2],
}

impl Axis {
    fn new(values: impl Iterator<Item = f64>, least_step: f64, span: [f64; 2]) -> Self {
        let (low, high) =
            values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let rough = ((high - low) / 5.0).max(1e-4 * high.abs()).max(least_step);
        let unit = 10f64.powf(rough.log10().floor());
        let step = unit * [1.0, 2.0, 5.0].into_iter().find(|factor| unit * factor >= rough).unwrap_or(10.0);
        let (first, last) = ((low / step + 1e-9).floor() as i64, (high / step - 1e-9).ceil() as i64);
        Self { ticks: (first..=last.max(first + 1)).map(|tick| tick as f64 * step).collect(), step, span }
    }

    fn place(&self, value: f64) -> String {
        self.place_beside(value, 0.0)
    }

    fn place_beside(&self, value: f64, shift: f64) -> String {
        let (part, [start, end]) =
            ((value - self.ticks[0]) / (self.ticks.len() - 1) as f64 / self.step, self.span);
        format!("{:.1}", start + part * (end - start) + shift)
    }

    fn label(&self, value: f64, more_places: i32) -> String {
        let places = (more_places - (self.step.log10() + 1e-9).floor() as i32).max(0) as usize;
        if value == 0.0 || (1e-4..1e5).contains(&self.step) {
            format!("{value:.places$}")
        } else {
            format!("{value:.1e}")
        }
    }

    fn labelled_ticks(&self) -> Vec<(String, String)> {
        self.ticks.iter().map(|&tick| (self.place(tick), self.label(tick, 0))).collect()
    }
}

impl Chart {
    /// None if no series has a point. A dashed series of one point is a level across the chart.
    pub fn new(title: impl ToString, x_name: &str, series: Vec<Series>) -> Option<Self> {
        Self::with_categories(title, x_name, &[], series)
    }

    /// If there are `categories`, the x of a point is its place among them, from 0.
    pub fn with_categories(
        title: impl ToString,
        x_name: &str,
        categories: &[String],
        mut series: Vec<Series>,
    ) -> Option<Self> {
        series.retain(|series| !series.points.is_empty());
        let points = || series.iter().flat_map(|series| &series.points);
        points().next()?;
        let margins = [-0.5, categories.len() as f64 - 0.5].into_iter().filter(|_| !categories.is_empty());
        let x = Axis::new(
            points().map(|point| point.x).chain(margins),
            if categories.is_empty() { 1.0 } else { 0.5 },
            X_SPAN,
        );
        let y = Axis::new(points().flat_map(|point| point.interval.unwrap_or([point.y; 2])), 1e-12, Y_SPAN);

        let dodges = categories.is_empty() && points().any(|point| point.interval.is_some());
        let line = |(place, Series { name, colour, is_dashed, points }): (usize, &Series)| {
            // Intervals at one x would hide each other.
            let shift = if dodges { 12.0 * ((place as f64 + 0.5) / series.len() as f64 - 0.5) } else { 0.0 };
            let x_of = |point: &Dot| x.place_beside(point.x, shift);
            let shown = points.iter().rev().step_by(points.len().div_ceil(MOST_POINTS)).rev();
            let corners = Vec::from_iter(shown.map(|point| format!("{} {}", x_of(point), y.place(point.y))));
            let level =
                if *is_dashed && points.len() == 1 { format!("H{}", X_SPAN[0]) } else { String::new() };
            let interval = |point: &Dot| {
                point
                    .interval
                    .map(|[low, high]| format!("M{} {}V{}", x_of(point), y.place(low), y.place(high)))
            };
            let dot = |point: &Dot| (x_of(point), y.place(point.y), y.label(point.y, 2));
            Line {
                name: name.clone(),
                colour: colour % COLOURS,
                is_dashed: *is_dashed,
                path: if categories.is_empty() {
                    format!("M{}{level}", corners.join("L"))
                } else {
                    String::new()
                },
                intervals: points.iter().filter_map(interval).collect(),
                dots: points.iter().filter(|_| points.len() <= MOST_DOTS).map(dot).collect(),
            }
        };
        let room = 44 / (categories.len() + 1);
        let category = |(place, name): (usize, &String)| {
            (
                x.place(place as f64),
                name.chars().take(room).chain(name.chars().nth(room).map(|_| '…')).collect(),
            )
        };
        Some(Self {
            title: title.to_string(),
            x_name: x_name.into(),
            x_ticks: if categories.is_empty() {
                x.labelled_ticks()
            } else {
                categories.iter().enumerate().map(category).collect()
            },
            y_ticks: y.labelled_ticks(),
            lines: series.iter().enumerate().map(line).collect(),
        })
    }
}
