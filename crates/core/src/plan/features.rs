//! The parts of a request that only some methods honour, and what to say when the chosen one does not.

use crate::methods::{Estimator, Feature};
use crate::spec::{Belief, Population, Request};
use crate::{Result, refuse};

const OF_ADJUSTMENT: [Belief; 3] = [
    Belief::ConfounderR2,
    Belief::MaxOddsRatio,
    Belief::MissingOutcomes,
];

pub fn needed(request: &Request) -> impl Iterator<Item = Feature> {
    let estimand = &request.estimand;
    let population = estimand.population();
    let of_estimand = [
        (population != Population::All).then_some(Feature::Population(population)),
        estimand.is_ratio().then_some(Feature::Ratio),
        estimand.is_slope().then_some(Feature::Slope),
    ];
    let beliefs = request
        .assume
        .beliefs()
        .filter(|belief| OF_ADJUSTMENT.contains(belief));
    of_estimand
        .into_iter()
        .flatten()
        .chain(beliefs.map(Feature::Belief))
}

pub fn check(request: &Request, estimator: &dyn Estimator) -> Result<()> {
    let Some(lacking) = needed(request).find(|&feature| !estimator.offers(feature)) else {
        return Ok(());
    };
    let (field, remedy) = match lacking {
        Feature::Belief(belief) => (&*belief.field(), "it needs the `adjustment` design"),
        Feature::Population(Population::Compliers) => (
            "estimand.population",
            "compliers need the `instrument` design",
        ),
        Feature::Population(_) => (
            "estimand.population",
            "this population needs the `adjustment` design",
        ),
        Feature::Ratio => ("estimand.scale", "a ratio needs the `adjustment` design"),
        Feature::Slope => (
            "estimand.type",
            "a slope needs one numeric treatment, and the `adjustment` or `instrument` design",
        ),
    };
    refuse!(
        field,
        "the {} method cannot answer for this here; {remedy}, with the default method",
        estimator.name()
    )
}
