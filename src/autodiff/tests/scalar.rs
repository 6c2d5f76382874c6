//! Reverse-mode differentiation of f64 scalars, so that the reference needs only forward formulas.

/// A number on a [`Tape`].
#[derive(Clone, Copy)]
pub struct Scalar {
    pub value: f64,
    place: usize,
}

/// For each number, its derivatives by those that it was made from.
#[derive(Default)]
pub struct Tape(Vec<Vec<(usize, f64)>>);

impl Tape {
    pub fn derived(&mut self, value: f64, slopes: impl IntoIterator<Item = (Scalar, f64)>) -> Scalar {
        self.0.push(slopes.into_iter().map(|(from, slope)| (from.place, slope)).collect());
        Scalar { value, place: self.0.len() - 1 }
    }

    pub fn leaf(&mut self, value: f64) -> Scalar {
        self.derived(value, [])
    }

    /// Σ factor · number.
    pub fn linear(&mut self, terms: &[(Scalar, f64)]) -> Scalar {
        self.derived(terms.iter().map(|(term, factor)| term.value * factor).sum(), terms.iter().copied())
    }

    pub fn mean(&mut self, terms: &[Scalar]) -> Scalar {
        self.linear(&Vec::from_iter(terms.iter().map(|&term| (term, 1.0 / terms.len() as f64))))
    }

    pub fn dot(&mut self, pairs: &[(Scalar, Scalar)]) -> Scalar {
        let value = pairs.iter().map(|(a, b)| a.value * b.value).sum();
        self.derived(value, pairs.iter().flat_map(|&(a, b)| [(a, b.value), (b, a.value)]))
    }

    /// The derivative of `result` by any number.
    pub fn gradient(&self, result: Scalar) -> impl Fn(&Scalar) -> f64 + use<> {
        let mut slopes = vec![0.0; self.0.len()];
        slopes[result.place] = 1.0;
        for (place, sources) in self.0.iter().enumerate().rev() {
            sources.iter().for_each(|&(source, slope)| slopes[source] += slope * slopes[place]);
        }
        move |number| slopes[number.place]
    }
}
