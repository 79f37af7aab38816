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
use crate::server::Shared;
use crate::settings::ApiSettings;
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
    #[cfg(feature = "uploads")]
    pub uploads: Option<crate::uploads::Uploads>,
    /// By the tool's index. Nothing is parsed until a tool is listed or called.
    pub prepared: Box<[Prepared]>,
}

#[derive(Default)]
pub(crate) struct Prepared {
    pub listed: OnceLock<Box<Listed>>,
    pub checker: OnceLock<Box<Result<Checker, String>>>,
}

/// A tool's schemas as they are listed.
pub(crate) struct Listed {
    pub input: Arc<Object>,
    pub output: Option<Arc<Object>>,
    /// About how much the whole tool takes in a list.
    pub bytes: usize,
}

impl Api {
    pub fn new(plan: ApiPlan, server: &Shared<'_>) -> Result<Self, Error> {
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
            library: Library::new(table, settings.upload_dir.is_some()),
            #[cfg(feature = "uploads")]
            uploads: settings.upload_dir.as_deref().map(crate::uploads::Uploads::open).transpose()?,
            prepared: table.tools.iter().map(|_| Prepared::default()).collect(),
            table,
            settings,
            address,
        })
    }

    #[cfg_attr(not(feature = "uploads"), expect(unused_variables, clippy::unused_async))]
    pub async fn load_uploads(&self, tool: &Tool, arguments: &mut Object) -> Result<(), crate::Failure> {
        #[cfg(feature = "uploads")]
        if let Some(uploads) = &self.uploads {
            uploads.load(tool, arguments).await?;
        }
        Ok(())
    }

    /// The arguments that a configured or forwarded header fills, so that a caller cannot give them.
    pub fn filled_arguments(&self, tool: &'static Tool) -> Vec<&'static str> {
        let filled = tool
            .params
            .iter()
            .filter(|param| param.location == Location::Header && self.auth.fills(param.name));
        filled.filter(|param| !tool.is_fixed(param)).map(|param| param.argument).collect()
    }
}
