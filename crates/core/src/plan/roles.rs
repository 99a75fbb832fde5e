//! Which columns a request uses, and for what.

use itertools::Itertools;

use crate::data::table::Summary;
use crate::graph::Graph;
use crate::spec::{Design, Request};
use crate::{Result, refuse};

pub struct Role {
    /// The field of the request that names the column.
    pub field: String,
    pub column: String,
}

impl Role {
    /// The column's place in the dataset, or an error that suggests the nearest name.
    pub fn position(&self, summary: &Summary) -> Result<usize> {
        if let Some(position) = summary.position(&self.column) {
            return Ok(position);
        }
        let wanted: String = self.column.to_lowercase().chars().take(200).collect();
        let distance = |name: &&String| strsim::osa_distance(&wanted, &name.to_lowercase());
        let nearest = summary
            .columns
            .iter()
            .map(|column| &column.name)
            .min_by_key(distance);
        let mut hint = nearest
            .map(|name| format!("; the nearest name is `{name}`"))
            .unwrap_or_default();
        if self.field == "design.graph" {
            hint +=
                "; if this node is not measured, mark it `[latent]`, or in GML `observed \"no\"`";
        }
        refuse!(
            &self.field,
            "the dataset has no column `{}`{hint}",
            self.column
        )
    }
}

fn listed(field: &str, columns: &[String]) -> Vec<Role> {
    let role = |(index, column): (usize, &String)| Role {
        field: format!("{field}[{index}]"),
        column: column.clone(),
    };
    columns.iter().enumerate().map(role).collect()
}

fn single(field: &str, column: &Option<String>) -> Option<Role> {
    Some(Role {
        field: field.into(),
        column: column.clone()?,
    })
}

/// The columns that the request's own fields name as causes or effects.
pub fn named_variables(request: &Request) -> Vec<Role> {
    let mut roles = listed("treatments", &request.treatments);
    roles.extend(single("outcome", &request.outcome));
    roles.extend(listed("design.instruments", request.instruments()));
    roles.extend(listed("design.mediators", request.mediators()));
    roles.extend(listed("covariates", &request.covariates));
    roles
}

/// [`named_variables`], and then the other columns of a graph.
pub fn variables(request: &Request) -> Result<Vec<Role>> {
    let mut roles = named_variables(request);
    if let Design::Graph { graph, clusters } = &request.design {
        for node in Graph::parse(graph, "design.graph")?.names() {
            match clusters.get(node) {
                Some(columns) => roles.extend(listed(&format!("design.clusters.{node}"), columns)),
                None => roles.push(Role {
                    field: "design.graph".into(),
                    column: node.clone(),
                }),
            }
        }
    }
    Ok(roles
        .into_iter()
        .unique_by(|role| role.column.clone())
        .collect())
}

/// The columns that say how much each row counts.
pub fn multipliers(request: &Request) -> impl Iterator<Item = Role> {
    single("weight", &request.weight)
        .into_iter()
        .chain(single("count", &request.count))
}

pub fn clusters(request: &Request) -> impl Iterator<Item = Role> {
    request.clusters().iter().map(|column| Role {
        field: "cluster".into(),
        column: column.clone(),
    })
}

pub fn by(request: &Request) -> Option<Role> {
    single("by", &request.by)
}

pub fn fixed_effects(request: &Request) -> Vec<Role> {
    listed("fixed_effects", &request.fixed_effects)
}

/// The places in the dataset of all the columns used.
pub fn positions(request: &Request, summary: &Summary) -> Result<Vec<usize>> {
    let roles = variables(request)?
        .into_iter()
        .chain(multipliers(request))
        .chain(by(request))
        .chain(fixed_effects(request))
        .chain(clusters(request));
    let positions: Vec<usize> = roles.map(|role| role.position(summary)).try_collect()?;
    Ok(positions.into_iter().sorted().dedup().collect())
}
