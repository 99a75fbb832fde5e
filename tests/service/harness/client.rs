//! Calls to the API.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;
use ureq::ResponseExt;
use ureq::http::{HeaderMap, Request};

use super::{PATIENCE, csv, until};

#[derive(Clone)]
pub struct Client {
    pub url: String,
    headers: Vec<(&'static str, String)>,
    agent: ureq::Agent,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    /// Where it came from, after any redirects.
    pub path: String,
    pub headers: HeaderMap,
    pub text: String,
}

pub fn id(resource: &Value) -> String {
    resource["id"].as_str().unwrap().into()
}

impl Reply {
    /// The JSON body, which must come with this status.
    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap()
    }

    /// Asserts a problem with this status whose detail holds `words`.
    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) {
        let problem = self.json(status);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(problem["status"], status);
        assert!(
            problem["detail"].as_str().unwrap().contains(words),
            "{problem}"
        );
    }
}

impl Client {
    pub fn new(url: &str) -> Self {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(PATIENCE));
        Self {
            url: url.into(),
            headers: Vec::new(),
            agent: config.build().into(),
        }
    }

    pub fn with(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.into()));
        client
    }

    pub fn with_key(&self, key: &str) -> Self {
        self.with("authorization", &format!("Bearer {key}"))
    }

    pub fn try_call(&self, method: &str, path: &str, body: &[u8]) -> Result<Reply, ureq::Error> {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let response = match method {
            "POST" => self.agent.run(request.body(body)?),
            _ => self.agent.run(request.body(())?),
        };
        let response = response?;
        let path = response.get_uri().path().into();
        let (head, mut body) = response.into_parts();
        Ok(Reply {
            status: head.status.as_u16(),
            path,
            headers: head.headers,
            text: body.read_to_string()?,
        })
    }

    pub fn call(&self, method: &str, path: &str) -> Reply {
        self.try_call(method, path, &[]).unwrap()
    }

    pub fn get(&self, path: &str) -> Reply {
        self.call("GET", path)
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Reply {
        self.try_call("POST", path, body.as_ref()).unwrap()
    }

    #[track_caller]
    pub fn delete(&self, path: &str) {
        let reply = self.call("DELETE", path);
        assert_eq!(reply.status, 204, "{}", reply.text);
    }

    /// Uploads the usual table, and returns its id.
    pub fn dataset(&self) -> String {
        id(&self.post("/v1/datasets", csv(300)).json(201))
    }

    pub fn offer(&self, job: &Value) -> Reply {
        self.post("/v1/jobs", job.to_string())
    }

    #[track_caller]
    pub fn submit(&self, job: &Value) -> String {
        id(&self.offer(job).json(202))
    }

    pub fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).json(200)
    }

    pub fn cancel(&self, id: &str) -> Value {
        self.call("POST", &format!("/v1/jobs/{id}/cancel"))
            .json(200)
    }

    /// The job once it has ended.
    pub fn wait(&self, id: &str) -> Value {
        let mut job = Value::Null;
        until("the job ends", || {
            job = self.get(&format!("/v1/jobs/{id}?wait=5")).json(200);
            !job["finished_at"].is_null()
        });
        job
    }

    /// The result of a job that must succeed.
    #[track_caller]
    pub fn result(&self, id: &str) -> Value {
        let mut job = self.wait(id);
        assert_eq!(job["status"], "succeeded", "{job}");
        job["result"].take()
    }

    pub fn solve(&self, job: &Value) -> Value {
        self.result(&self.submit(job))
    }

    /// The ids on the first page of a list.
    pub fn ids(&self, path: &str) -> Vec<String> {
        let page = self.get(path).json(200);
        page["items"].as_array().unwrap().iter().map(id).collect()
    }

    /// The value of one series of `/metrics`; 0 if it is absent.
    pub fn metric(&self, series: &str) -> f64 {
        let prefix = format!("causal_bounds_{series} ");
        let text = self.get("/metrics").text;
        let value = text.lines().find_map(|line| line.strip_prefix(&prefix));
        value.map_or(0.0, |value| value.parse().unwrap())
    }

    /// Opens a connection and sends these bytes, for requests that no client library would send.
    pub fn send_raw(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.url.strip_prefix("http://").unwrap()).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// Sends the head of a POST.
    pub fn begin_post(&self, path: &str, headers: &str) -> TcpStream {
        self.send_raw(&format!(
            "POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n"
        ))
    }
}

/// What the server sends before it hangs up, as it must.
pub fn read_until_closed(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&bytes).into()
}
