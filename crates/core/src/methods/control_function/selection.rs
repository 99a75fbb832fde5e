//! Which terms the outcome model has. The user's budgets and shapes play no part, so adding one
//! can only shrink the set of models.

use std::collections::HashMap;

use itertools::Itertools;

use super::heaps::well_instrumented_level;
use super::order::{Axis, Axis::*, SieveOrder};
use super::terms::{Product, Terms, evaluate};
use crate::Result;
use crate::algebra::matrix::Matrix;
use crate::algebra::passes::Rows;
use crate::control::Control;
use crate::data::study::count_distinct;
use crate::regression::basis::{Basis, TOP_LEVEL};
use crate::regression::covariates::Covariates;
use crate::regression::first_stage::{FirstStage, bic};
use crate::regression::frame::{DesignKind, Frame};
use crate::regression::partialled::Partialled;
use crate::spec::Response as Stated;

const MOST_BASIS_TERMS: usize = 240;
/// Curves of the instruments are kept for the test of fit when there are at most this many.
const MOST_INSTRUMENT_CURVES: usize = 20;
/// Products are first tried up to this level, since most data ask for no more.
const FIRST_TRY: usize = 3;

/// The chosen terms and their moments. The features are the products, the instruments' terms, then the outcome.
pub struct Model<'a> {
    pub frame: &'a Frame,
    pub terms: Terms<'a>,
    pub order: SieveOrder,
    pub products: Vec<Product>,
    pub instruments: Basis,
    pub covariates: Covariates,
    pub adjusted: Partialled,
    /// Whether only the instruments' variation is used (see `heaps`). The moments in `adjusted` are
    /// then those of what the instruments predict.
    pub is_heaped: bool,
    /// The data can speak of this many response functions, not counting the constant.
    pub identifiable: usize,
    /// Whether the response is simpler than the data might have asked for, for want of instruments or rows.
    pub is_capped: bool,
}

impl<'a> Model<'a> {
    pub fn select(
        frame: &'a Frame,
        stage: &FirstStage,
        (hidden, index): (&'a Matrix, &'a Matrix),
        stated: Stated,
        is_heaped: bool,
        control: &Control,
    ) -> Result<Self> {
        let (weights, observations) = (frame.weights(), frame.independent_rows);
        let ladder =
            |points: &Matrix, budget: usize| Basis::ladder(points, weights, TOP_LEVEL, budget);
        let budget = MOST_BASIS_TERMS.min(observations as usize / 10);
        let stated = frame.stated_basis(stated);
        let is_stated = stated.is_some();
        let responses = stated.unwrap_or_else(|| ladder(&frame.causes.values, budget));
        let terms = Terms {
            responses,
            types: ladder(hidden, budget),
            causes: &frame.causes.values,
            hidden,
            index,
            index_bends: frame.design == DesignKind::Instrument,
        };
        let identifiable = identifiable(frame, stage, terms.responses.len());

        let (mut floor, mut limit) = (SieveOrder::SIMPLEST, SieveOrder::RICHEST);
        if is_stated {
            (floor.response, limit.response) =
                (terms.responses.top_level(), terms.responses.top_level());
        } else if frame.design == DesignKind::Instrument {
            let levels = (1..=TOP_LEVEL).rev();
            limit.response = levels
                .into_iter()
                .find(|&level| terms.responses.count_up_to(level) <= identifiable)
                .unwrap_or(1);
        }
        if is_heaped {
            limit = SieveOrder::SIMPLEST.with(Response, limit.response);
        }
        let mut limit = floor.grown(limit, observations, |order| terms.products(order).len());

        let curves =
            stage
                .location
                .ladder
                .up_to(if is_heaped { stage.location.level() } else { 2 });
        let instruments = if is_heaped
            || frame.design == DesignKind::Instrument && curves.len() <= MOST_INSTRUMENT_CURVES
        {
            curves
        } else {
            curves.up_to(1)
        };
        let index_budget = (observations as usize / 50).min(8 * index.rows());
        let covariates = frame
            .covariates
            .and(index.clone(), ladder(index, index_budget));
        let first_limit = limit.capped(SieveOrder {
            varying_response: FIRST_TRY,
            varying_slope: FIRST_TRY,
            both_curved: 2,
            ..limit
        });
        let mut model = Self {
            frame,
            products: Vec::new(),
            adjusted: Partialled::default(),
            order: if hidden.rows() == 1 {
                limit
            } else {
                first_limit
            },
            terms,
            instruments,
            covariates,
            identifiable,
            is_capped: false,
            is_heaped,
        };
        let mut wanted = model.measure_and_choose(floor, control)?;
        if !wanted.capped(limit).is_within(model.order) {
            model.order = limit;
            wanted = model.measure_and_choose(floor, control)?;
        }
        if is_heaped && !is_stated {
            limit.response = (1..=limit.response)
                .rfind(|&level| model.terms.responses.count_up_to(level) <= model.identifiable)
                .unwrap_or(1);
        }
        model.is_capped = !is_stated && wanted.response > limit.response;
        Ok(model.reduced_to(wanted.capped(limit)))
    }

    pub fn outcome(&self) -> usize {
        self.products.len() + self.instruments.len()
    }

    /// The features of some rows, given their ψ and φ.
    pub fn features(&self, responses: &Matrix, types: &Matrix, rows: Rows) -> Matrix {
        let instruments = self
            .instruments
            .evaluate(&self.frame.instruments.values.slice(rows.clone()));
        evaluate(
            &self.products,
            responses,
            types,
            &Matrix::stack(&[&instruments, &self.frame.outcome.slice(rows)]),
        )
    }

    /// Takes the moments of every term up to `self.order`, and says what the data ask for.
    fn measure_and_choose(&mut self, floor: SieveOrder, control: &Control) -> Result<SieveOrder> {
        let limit = self.order;
        self.products = self.terms.products(limit);
        self.adjusted = Partialled::of(&self.covariates, self.outcome() + 1, control, |rows| {
            self.features(
                &self.terms.responses_of(rows.clone()),
                &self.terms.features_of(rows.clone()),
                rows,
            )
        })?;
        if self.is_heaped {
            self.keep_to_instruments();
        }
        let floor = SieveOrder {
            varying_response: 1,
            ..floor
        }
        .capped(limit);
        Ok(match self.frame.design {
            DesignKind::Instrument => {
                // The richest baseline costs little, and leaves the instrument alone to identify the rest.
                let axes = [Response, VaryingResponse, VaryingSlope, BothCurved];
                self.best(
                    floor.with(Baseline, limit.baseline),
                    &axes,
                    |product| product.response == 0,
                    |_| true,
                )
                .richer(&axes[..3])
            }
            // The data cannot tell response from baseline here, so each is made as rich as if it had to explain all.
            // Slopes then vary as freely as a budget could use: too stiff a model would narrow the bounds.
            DesignKind::Mediator | DesignKind::Confounded => {
                let response = self
                    .best(
                        floor,
                        &[Response],
                        |_| false,
                        |product| product.feature == 0,
                    )
                    .response
                    + 1;
                let baseline = self
                    .best(
                        floor,
                        &[Baseline],
                        |_| false,
                        |product| product.response == 0,
                    )
                    .baseline
                    + 1;
                let varying_slope = if self.terms.hidden.rows() == 1 {
                    4
                } else {
                    FIRST_TRY
                };
                let response = response.min(limit.response);
                // The baseline must be able to imitate the response, or the data would not be seen to limit it.
                let imitates = |level: &usize| {
                    self.terms.types.count_up_to(*level)
                        >= self.terms.responses.count_up_to(response)
                };
                let baseline = (baseline.max(response).max(varying_slope)..TOP_LEVEL)
                    .find(imitates)
                    .unwrap_or(TOP_LEVEL);
                SieveOrder {
                    response,
                    baseline,
                    varying_response: response,
                    varying_slope,
                    both_curved: 1,
                }
            }
        })
    }

    fn keep_to_instruments(&mut self) {
        let (baseline, instruments) = (
            0..self
                .products
                .partition_point(|product| product.response == 0),
            self.products.len()..self.outcome(),
        );
        let responses = self.terms.responses.up_to(self.order.response);
        let level = well_instrumented_level(
            &self.adjusted,
            &responses,
            baseline.end,
            instruments.clone(),
            self.frame.independent_rows,
        );
        self.identifiable = self.identifiable.min(responses.count_up_to(level));
        // The outcome keeps its own variance, which the information criterion takes as the noise.
        let outcome = (instruments.end, instruments.end);
        let variance = self.adjusted.gram[outcome];
        let whitener = self.adjusted.factor(baseline.chain(instruments)).whitener();
        let coordinates = self.adjusted.gram.cross(&whitener);
        self.adjusted.gram = coordinates.cross(&coordinates);
        self.adjusted.gram[outcome] = variance;
    }

    /// Combinations of the features, as those whose moments with the residual the fit makes zero.
    pub fn as_instruments(&self, combinations: Matrix) -> Matrix {
        if !self.is_heaped {
            return combinations;
        }
        let baseline = self
            .products
            .iter()
            .positions(|product| product.response == 0);
        combinations.times(&self.adjusted.gram).times(
            &self
                .adjusted
                .factor(baseline.chain(self.products.len()..self.outcome()))
                .inverse(),
        )
    }

    /// The best model by the information criterion, among the products that `counts`; all models have those that are `shared`.
    fn best(
        &self,
        floor: SieveOrder,
        axes: &[Axis],
        shared: impl Fn(&Product) -> bool,
        counts: impl Fn(&Product) -> bool,
    ) -> SieveOrder {
        let base = self
            .adjusted
            .factor(self.products.iter().positions(&shared));
        let mut scores = HashMap::new();
        floor.best(axes, self.order, |order| {
            let own: Vec<usize> = self
                .positions(order)
                .filter(|&at| counts(&self.products[at]) && !shared(&self.products[at]))
                .collect();
            *scores.entry(own).or_insert_with_key(|own| {
                let factor = base.clone().with(own.iter().copied());
                bic(
                    factor.unexplained(self.outcome()),
                    factor.rank(),
                    self.frame.independent_rows,
                )
            })
        })
    }

    /// Where the terms of a simpler model stand among the products.
    fn positions(&self, order: SieveOrder) -> impl Iterator<Item = usize> {
        let mut wanted = self.terms.products(order).into_iter().peekable();
        self.products
            .iter()
            .positions(move |product| wanted.next_if_eq(product).is_some())
    }

    fn reduced_to(self, order: SieveOrder) -> Self {
        let kept: Vec<usize> = self
            .positions(order)
            .chain(self.products.len()..=self.outcome())
            .collect();
        let terms = self.terms.up_to(order);
        Self {
            products: terms.products(order),
            adjusted: self.adjusted.select(&kept),
            terms,
            order,
            ..self
        }
    }
}

/// Holding a type fixed, the causes take only as many values as the instruments do, and move in
/// only as many directions. A richer response would be identified by the form of φ alone.
fn identifiable(frame: &Frame, stage: &FirstStage, responses: usize) -> usize {
    if frame.design != DesignKind::Instrument {
        return 0;
    }
    let directions = stage.location.signal.columns();
    if directions < frame.causes.len() {
        return directions;
    }
    count_distinct(&frame.instruments.combinations(), responses + 2) - 1
}
