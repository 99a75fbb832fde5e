//! Behind real nginx and PgBouncer, on loopback. `.ci/proxies` installs them and runs these.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::harness::*;

/// A program that is killed when dropped.
struct Daemon {
    child: Child,
    address: String,
    _folder: TempDir,
}

impl Daemon {
    /// `settings` is given a free port. The name of its file is the command's last argument.
    fn start(mut command: Command, settings: impl Fn(u16) -> String) -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let folder = TempDir::new().unwrap();
        fs::set_permissions(&folder, PermissionsExt::from_mode(0o755)).unwrap();
        let file = folder.path().join("settings");
        fs::write(&file, settings(address.port())).unwrap();
        command.arg(file).current_dir(&folder).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        until("it listens", || {
            assert_eq!(child.try_wait().unwrap(), None);
            TcpStream::connect(address).is_ok()
        });
        Self {
            child,
            address: address.to_string(),
            _folder: folder,
        }
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// nginx with the block that the manual gives, and a client for its prefix.
fn nginx(server: &Client) -> (Daemon, Client) {
    let manual = include_str!("../../docs/deployment.md");
    let block = manual
        .split_once("```nginx")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    let block = block.replace("http://127.0.0.1:8080", &server.url);
    let mut command = Command::new("/usr/sbin/nginx");
    command.args(["-p", ".", "-e", "stderr", "-c"]);
    let daemon = Daemon::start(command, |port| {
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let scratch = scratch
            .map(|kind| format!("{kind}_temp_path {kind};"))
            .concat();
        format!(
            "daemon off; master_process off; pid pid; events {{}}
             http {{ access_log off; {scratch} server {{ listen 127.0.0.1:{port}; {block} }} }}"
        )
    });
    let client = Client::new(&format!("http://{}/bounds", daemon.address));
    (daemon, client)
}

#[test]
#[ignore = "needs nginx: run .ci/proxies"]
fn refusals_of_large_bodies_pass_through_nginx() {
    let database = Database::new();
    let key = database.keys("create ann");
    let server = database.serve("--max-upload 20MB");
    let (_nginx, outside) = nginx(&server);
    let (ann, table) = (outside.with_key(&key), "1,2\n".repeat(4_000_000));
    for _ in 0..5 {
        outside.post("/v1/datasets", &table).refused(401, "Bearer");
        ann.post("/v1/datasets?nonsense=1", &table)
            .refused(400, "nonsense");
        ann.post("/v1/datasets", table.repeat(2))
            .refused(413, "--max-upload");
        ann.post("/v1/jobs", &table).refused(413, "--max-json");
    }
}

#[test]
#[ignore = "needs nginx: run .ci/proxies"]
fn the_longest_wait_ends_before_nginx_gives_up() {
    let database = Database::new();
    let server = database.serve("--workers 0");
    let (_nginx, outside) = nginx(&server);
    let job = outside.submit(&small_job(&outside.dataset()));
    let reply = outside.get(&format!("/v1/jobs/{job}?wait=60"));
    assert_eq!(reply.json(200)["status"], "queued");
}

/// The path that a browser at the path `base` makes of a link.
fn resolve(base: &str, link: &str) -> String {
    if link.starts_with('/') {
        return link.into();
    }
    let mut segments: Vec<&str> = base.split('/').collect();
    segments.pop();
    for segment in link.split('/') {
        match segment {
            "." => {}
            ".." => drop(segments.pop()),
            name => segments.push(name),
        }
    }
    segments.join("/") + if link.ends_with('.') { "/" } else { "" }
}

#[test]
#[ignore = "needs nginx: run .ci/proxies"]
fn everything_works_under_a_path_prefix() {
    let database = Database::new();
    let key = database.keys("create ann");
    let server = database.serve("");
    let (nginx, outside) = nginx(&server);
    let site = Client::new(&format!("http://{}", nginx.address)).with_key(&key);
    let ann = outside.with_key(&key).with("origin", &site.url);
    let follow = |reply: &Reply| {
        site.get(reply.headers["location"].to_str().unwrap())
            .json(200)
    };
    let dataset = follow(&ann.post("/v1/datasets", csv(300)));
    let job = id(&follow(&ann.offer(&small_job(&id(&dataset)))));
    assert!(
        ann.get(&format!("/v1/jobs/{job}/events"))
            .text
            .contains("event: done")
    );

    for page in ["/bounds/", "/bounds/docs", &format!("/bounds/jobs/{job}")] {
        let reply = site.get(page);
        assert_eq!(reply.status, 200, "{page}");
        let mut base = reply.path.clone();
        let mut links = 0;
        for tag in reply.text.split('<') {
            let value = |name| Some(tag.split_once(name)?.1.split_once('"')?.0);
            let link = value(" src=\"").or(value(" href=\""));
            let Some(link) = link.filter(|link| !link.contains([':', '#'])) else {
                continue;
            };
            let path = resolve(&base, link);
            assert_eq!(site.get(&path).status, 200, "{page}: {link}");
            links += 1;
            if tag.starts_with("base ") {
                base = path;
            }
        }
        assert!(links > 1, "{page}");
    }
    assert_eq!(site.get("/bounds/openapi.yaml").status, 200);
}

/// PgBouncer in session mode, and the database's URL by way of it.
fn pgbouncer(database: &Database, setting: &str) -> (Daemon, String) {
    let (user, server) = database
        .url
        .strip_prefix("postgres://")
        .unwrap()
        .split_once('@')
        .unwrap();
    let (server, name) = server.split_once('/').unwrap();
    let (host, server_port) = server.split_once(':').unwrap();
    let mut command = Command::new("/usr/sbin/pgbouncer");
    // It refuses to run as root.
    if rustix::process::getuid().is_root() {
        command.args(["-u", "postgres"]);
    }
    let daemon = Daemon::start(command, |port| {
        format!(
            "[databases]\n{name} = host={host} port={server_port} user={user}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = session\ndefault_pool_size = 24\n{setting}\n"
        )
    });
    let url = database.url.replace(server, &daemon.address);
    (daemon, url)
}

#[test]
#[ignore = "needs PgBouncer: run .ci/proxies"]
fn pgbouncer_works_with_the_setting_that_the_refusal_names() {
    let database = Database::new();
    let (_strict, url) = pgbouncer(&database, "");
    let refusal = Process::command(&url, "migrate").output().unwrap().stderr;
    let refusal = String::from_utf8(refusal).unwrap();
    let setting = refusal.split('`').nth(1).expect(&refusal);

    let (_pooler, url) = pgbouncer(&database, setting);
    let server = Process::start(Process::command(&url, "serve --workers 0"));
    let _worker = Process::start(Process::command(&url, "worker"));
    together(16, |_| {
        let dataset = server.dataset();
        server.solve(&small_job(&dataset));
        server.delete(&format!("/v1/datasets/{dataset}"));
    });
    server.solve(&split_job(&server.dataset(), 5));
}
