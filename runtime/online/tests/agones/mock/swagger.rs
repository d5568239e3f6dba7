//! Checks requests and answers against Agones' own description of its API.

use std::path::PathBuf;

use serde_json::Value;

pub fn data(name: &str) -> PathBuf {
    let folder = std::env::var_os("SENDTABLE_DATA").expect("SENDTABLE_DATA is not set");
    PathBuf::from(folder).join("agones").join(name)
}

#[derive(Clone)]
pub struct Swagger([Value; 2]);

impl Swagger {
    pub fn load() -> Self {
        Self(
            ["sdk.swagger.json", "beta.swagger.json"]
                .map(|name| serde_json::from_slice(&std::fs::read(data(name)).unwrap()).unwrap()),
        )
    }

    pub fn check_request(
        &self,
        method: &str,
        path: &str,
        content_type: &str,
        body: &str,
    ) -> Result<(), String> {
        let (file, operation) = self.operation(method, path)?;
        let mut parameters = operation["parameters"].as_array().into_iter().flatten();
        let Some(parameter) = parameters.find(|parameter| parameter["in"] == "body") else {
            return if body.is_empty() { Ok(()) } else { Err(format!("{path} takes no body")) };
        };
        if file["consumes"][0] != content_type {
            return Err(format!("{path} does not take {content_type:?}"));
        }
        let body = serde_json::from_str(body).map_err(|_| format!("{path} needs JSON"))?;
        check(file, &parameter["schema"], &body)
    }

    pub fn check_answer(&self, method: &str, path: &str, body: &Value) -> Result<(), String> {
        let (file, operation) = self.operation(method, path)?;
        check(file, &operation["responses"]["200"]["schema"], body)
    }

    fn operation(&self, method: &str, path: &str) -> Result<(&Value, &Value), String> {
        let fits = |template: &str| match template.split_once('{') {
            Some((start, rest)) => {
                let end = rest.split_once('}').unwrap().1;
                let name = path.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
                name.is_some_and(|name| !name.is_empty() && !name.contains(['/', ':']))
            }
            None => template == path,
        };
        let found = self.0.iter().find_map(|file| {
            let paths = file["paths"].as_object().unwrap().iter();
            let mut fitting = paths.filter(|(template, _)| fits(template));
            Some((file, fitting.find_map(|(_, methods)| methods.get(method.to_lowercase()))?))
        });
        found.ok_or(format!("there is no {method} {path}"))
    }
}

/// Stricter than swagger in that a member must be declared. `required` is not checked, because the
/// files use it on a counter's update to name the body itself.
fn check(file: &Value, schema: &Value, value: &Value) -> Result<(), String> {
    if let Some(reference) = schema["$ref"].as_str() {
        return check(file, file.pointer(&reference[1..]).unwrap(), value);
    }
    match (schema["type"].as_str().unwrap(), value) {
        ("object", Value::Object(members)) => members.iter().try_for_each(|(name, member)| {
            let schema = schema["properties"].get(name).or(schema.get("additionalProperties"));
            check(file, schema.ok_or(format!("there is no member {name}"))?, member)
        }),
        ("array", Value::Array(items)) => {
            items.iter().try_for_each(|item| check(file, &schema["items"], item))
        }
        ("string", Value::String(text))
            if schema["format"] != "int64" || text.parse::<i64>().is_ok() =>
        {
            Ok(())
        }
        ("integer", Value::Number(number)) if number.is_i64() => Ok(()),
        ("boolean", Value::Bool(_)) => Ok(()),
        (kind, _) => Err(format!("{value} is no {kind} of format {}", schema["format"])),
    }
}
