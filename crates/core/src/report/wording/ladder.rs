//! Each rung's title, and its change to the request.

use serde_json::{Value, json};

use crate::notes::{Neighbour, Step};
use crate::spec::{Request, Rung};

pub fn rung(asked: &Request, neighbour: Neighbour) -> Rung {
    let title = match neighbour.step {
        Step::Compliers => "Among the compliers, whose treatment the instrument changes",
        Step::FrontDoor => {
            "If the mediators share no hidden cause with the outcome (the front door)"
        }
        Step::Without(belief) => &format!("Without `{}`", belief.name()),
        Step::Adjustment => "If the covariates are all that confounds",
        Step::StrongestCovariate => "If a hidden cause is as strong as the strongest covariate",
        Step::Treated => "Among the treated",
        Step::Overlap => "Among those who might have had either treatment",
        Step::ExtendedLine => "If the response is a straight line, even where there are no data",
        Step::MonotoneAttrition => {
            "If treatment moves everyone's chance of being seen one way (Lee's bounds)"
        }
        Step::AnyAttrition => "Whatever the missing outcomes are (Horowitz and Manski's bounds)",
        Step::RankInvariance => "If the instrument never reorders individuals",
        Step::HomogeneousEffects => "If hidden causes do not change the effect",
        Step::StraightLine => {
            "If the effect is one straight line for everyone (as in two-stage least squares)"
        }
    };
    let (asked, own) = (json!(asked), json!(neighbour.request));
    let fields = [&own, &asked]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten();
    let changed = fields
        .map(|(field, _)| field)
        .filter(|field| own[field] != asked[field]);
    // A field that is left out when empty must be spelt out to replace one that is not.
    let value = |field: &String| match (&own[field], &asked[field]) {
        (Value::Null, Value::Array(_)) if field != "at" && field != "cluster" => json!([]),
        (value, _) => value.clone(),
    };
    Rung {
        title: title.into(),
        change: changed.map(|field| (field.clone(), value(field))).collect(),
        effects: neighbour.effects,
    }
}
