//! One API of a running server: its table, and all that is kept for calling it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use oas_mcp_table::{Location, Table, Tool};

use crate::Error;
use crate::address::Address;
use crate::auth::{Auth, Provider};
use crate::check::Checker;
use crate::routes::Routes;
use crate::schema::Library;
use crate::send::{Limits, Upstream};
use crate::settings::{ApiSettings, ServerSettings};
use crate::typed::Object;

/// What a builder knows of an API.
pub(crate) struct ApiPlan {
    pub table: &'static Table,
    pub settings: ApiSettings,
    pub upstream: Upstream,
    pub provider: Option<Arc<Provider>>,
}

pub(crate) struct Api {
    pub table: &'static Table,
    pub settings: ApiSettings,
    pub address: Address,
    pub auth: Auth,
    pub upstream: Upstream,
    pub limits: Limits,
    pub routes: Routes,
    pub library: Library,
    /// By the tool's index. Nothing is parsed until a tool is listed or called.
    pub prepared: Box<[Prepared]>,
}

#[derive(Default)]
pub(crate) struct Prepared {
    /// The schema that is listed, and its size in bytes.
    pub listed: OnceLock<(Arc<Object>, usize)>,
    pub checker: OnceLock<Result<Box<Checker>, String>>,
}

impl Api {
    pub fn new(plan: ApiPlan, server: &ServerSettings) -> Result<Self, Error> {
        const LONGEST: Duration = Duration::from_secs(24 * 3600);
        let ApiPlan { table, settings, upstream, provider } = plan;
        if settings.timeout.is_zero() || settings.timeout > LONGEST {
            return Err(Error::new("--timeout must be above zero, and a day at most"));
        }
        if settings.max_result_bytes < 100 {
            return Err(Error::new("--max-result-bytes must be at least 100"));
        }
        let address = Address::new(table, &settings, upstream.is_in_process())?;
        Ok(Self {
            auth: Auth::new(table, &settings, server, &address, provider)?,
            upstream: upstream.ready(&address.base)?,
            limits: Limits::new(&settings)?,
            routes: Routes::new(table),
            library: Library::new(table),
            prepared: table.tools.iter().map(|_| Prepared::default()).collect(),
            table,
            settings,
            address,
        })
    }

    /// The arguments that a configured or forwarded header fills, so that a caller cannot give them.
    pub fn filled_arguments(&self, tool: &'static Tool) -> Vec<&'static str> {
        let filled = tool
            .params
            .iter()
            .filter(|param| param.location == Location::Header && self.auth.fills(param.name));
        filled.filter(|param| param.constant.is_none()).map(|param| param.argument).collect()
    }
}
