//! Lays the policy's defaults under what the builder is given, and the environment and the flags over it.

use super::{OPTIONS, RunOption, ServerSettings, Target, variable};
use crate::Error;
use crate::api::ApiPlan;

const SHARED_PREFIX: &str = "OAS_MCP_";

pub(crate) type Flags = Vec<(&'static RunOption, Vec<String>)>;

pub(crate) fn apply_defaults(server: &mut ServerSettings, api: &mut ApiPlan) -> Result<(), Error> {
    for (key, words) in api.table.defaults {
        let option = OPTIONS
            .iter()
            .find(|option| option.name == key.replace('_', "-"))
            .expect("the compiler knows the same options");
        let values: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
        let outcome = match option.target {
            Target::Server(set) => set(server, &values),
            Target::Limit(set) | Target::Address(set) => set(&mut api.settings, &values),
        };
        outcome.map_err(|takes| Error::new(format!("the policy's `{key}` takes {takes}")))?;
    }
    Ok(())
}

pub(crate) fn apply_environment(server: &mut ServerSettings, apis: &mut [ApiPlan]) -> Result<(), Error> {
    read_secret("OAS_MCP_TOKEN", &mut server.token)?;
    read_secret("OAS_MCP_CONFIRM_KEY", &mut server.confirm_key)?;
    for api in &mut *apis {
        read_secret(&format!("{}EXCHANGE_CLIENT", api.table.env_prefix), &mut api.settings.exchange_client)?;
    }
    for option in OPTIONS {
        match option.target {
            Target::Server(set) => from_variable(option, SHARED_PREFIX, |values| set(server, values))?,
            Target::Limit(set) => {
                for api in &mut *apis {
                    from_variable(option, SHARED_PREFIX, |values| set(&mut api.settings, values))?;
                    from_variable(option, api.table.env_prefix, |values| set(&mut api.settings, values))?;
                }
            }
            Target::Address(set) => {
                refuse_sharing(apis, |api| vec![option.variable_name(api.table.env_prefix)])?;
                for api in &mut *apis {
                    from_variable(option, api.table.env_prefix, |values| set(&mut api.settings, values))?;
                }
            }
        }
    }
    refuse_sharing(apis, |api| {
        let names = api.table.schemes.iter().map(|scheme| scheme.variable);
        names.flat_map(|name| [name.to_owned(), format!("{name}_CLIENT")]).collect()
    })?;
    apis.iter_mut().try_for_each(|api| api.settings.credentials.read_variables(api.table))
}

fn read_secret(name: &str, setting: &mut Option<secrecy::SecretString>) -> Result<(), Error> {
    *setting = variable(name)?.map(Into::into).or(setting.take());
    Ok(())
}

fn from_variable(
    option: &RunOption,
    prefix: &str,
    set: impl FnOnce(&[String]) -> Result<(), &'static str>,
) -> Result<(), Error> {
    let Some(values) = option.read_variable(prefix)? else { return Ok(()) };
    set(&values).map_err(|takes| Error::new(format!("{} takes {takes}", option.variable_name(prefix))))
}

/// A variable that two APIs would both read could send one's secret to the other.
fn refuse_sharing(apis: &[ApiPlan], names: impl Fn(&ApiPlan) -> Vec<String>) -> Result<(), Error> {
    let mut seen = std::collections::HashSet::new();
    for name in apis.iter().filter(|_| apis.len() > 1).flat_map(names) {
        if !seen.insert(name.clone()) && variable(&name)?.is_some() {
            return Err(Error::new(format!(
                "{name} would be read by two APIs; compile each with a `prefix` of its own"
            )));
        }
    }
    Ok(())
}

pub(crate) fn apply_flags(
    flags: &Flags,
    server: &mut ServerSettings,
    apis: &mut [ApiPlan],
) -> Result<(), Error> {
    for (option, values) in flags {
        if let (Target::Address(_), [.., _, last]) = (option.target, &*apis) {
            return Err(Error::new(format!(
                "--{} cannot tell this server's APIs apart; set each one's own variable, such as {}",
                option.name,
                option.variable_name(last.table.env_prefix),
            )));
        }
        let outcome = match option.target {
            Target::Server(set) => set(server, values),
            Target::Limit(set) | Target::Address(set) => {
                apis.iter_mut().try_for_each(|api| set(&mut api.settings, values))
            }
        };
        outcome.map_err(|takes| Error::new(format!("--{} takes {takes}", option.name)))?;
    }
    Ok(())
}
