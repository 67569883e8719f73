//! Tells the program's own functions from those of its libraries and its runtime.

use tracedrop_trace::SampledRuntime;

use super::{Dialect, Origin, Symbol, is_any, starts_with_any};

const GO_STANDARD: &str = "archive bufio bytes cmp compress container context crypto database debug embed encoding errors
    expvar flag fmt go hash html image index internal io iter log maps math mime net os path reflect regexp runtime slices
    sort strconv strings sync syscall testing text time type unicode unique vendor weak";
const JVM_STANDARD: &str = "java javax jdk sun com.sun kotlin kotlinx scala clojure groovy";
const JVM_DEPENDENCIES: &str = "com.sun.tools org.apache org.springframework org.hibernate org.eclipse org.slf4j
    org.postgresql org.codehaus org.gradle org.junit com.fasterxml com.google com.mysql com.zaxxer io.netty io.grpc
    io.micrometer io.vertx io.quarkus ch.qos reactor okhttp3 okio akka redis.clients";
const DOTNET_STANDARD: &str = "System Microsoft Interop Internal dynamicClass";
const DOTNET_DEPENDENCIES: &str =
    "Newtonsoft Npgsql Serilog Dapper StackExchange Grpc Google Microsoft.CodeAnalysis Microsoft.Cci Roslyn";
/// py-spy shortens a path to what follows its entry of `sys.path`.
const PYTHON_STANDARD: &str = "_collections_abc _strptime abc argparse ast asyncio base64 bisect bz2 codecs collections
    concurrent configparser contextlib copy csv ctypes dataclasses datetime decimal difflib email encodings enum fnmatch
    fractions functools genericpath glob gzip hashlib heapq hmac html http importlib inspect json linecache logging lzma
    multiprocessing os pathlib pickle posixpath pprint queue random re runpy selectors shutil socket socketserver
    sqlite3 sre_compile sre_parse ssl statistics string subprocess tarfile tempfile textwrap threading tokenize
    traceback typing unittest urllib uuid weakref xml zipfile";
const PYTHON_DEPENDENCIES: &str = "aiohttp boto3 botocore celery django fastapi flask gunicorn httpx jinja2 matplotlib
    numpy pandas PIL psycopg psycopg2 pydantic pyinstrument redis requests scipy sklearn sqlalchemy starlette torch
    urllib3 uvicorn werkzeug yaml";
const JAVASCRIPT_BUILT_INS: &str =
    "add apply assign call concat entries filter forEach from get join keys map next parse
    push reduce repeat replace set slice sort split stringify toString values Array Map Set String";
const NATIVE_PREFIXES: &str =
    "std:: core:: alloc:: hashbrown:: <std:: <core:: <alloc:: __ _int_ _IO_ _dl_ _start pthread_";
const C_LIBRARY: &str =
    "calloc cfree clone clone3 close fmod free fsync malloc memchr memcmp memcpy memmove memset mmap
    munmap open qsort read realloc start_thread strcmp strlen write
    accept clock_nanosleep epoll_pwait epoll_wait futex_abstimed_wait_common lll_lock_wait nanosleep poll recv recvfrom
    select sem_wait sleep usleep";
/// Folded stacks have no modules, so the kernel is known by its ways in.
const KERNEL_PREFIXES: &str = "entry_SYSCALL_ asm_exc_ asm_sysvec_ asm_common_interrupt ret_from_fork el0t_64_ do_idle
    cpu_startup_entry";

fn is_in_identifier(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn of(dialect: Dialect, symbol: Symbol<'_>) -> Origin {
    let (name, file) = (symbol.bare_name(), symbol.source_file());
    let is_made_up =
        matches!(name, "(idle)" | "(program)" | "(garbage collector)" | "[no stack]" | "[self]" | "[await]")
            || is_any(name, "CPU_TIME UNMANAGED_CODE_TIME swapper")
            || (name.starts_with('[') && name.contains(" tid="))
            || ["thread (", "Thread (", "process "]
                .iter()
                .any(|start| symbol.name.starts_with(start) && file.is_empty());
    if is_made_up {
        return Origin::MadeUp;
    }
    if symbol.module.contains("kernel.kallsyms") || symbol.is_in_system_library() {
        return Origin::Standard;
    }
    // py-spy names a library or the interpreter in place of a file.
    let binary = file.rsplit('/').next().filter(|_| dialect.has_python && !file.ends_with(".py")).unwrap_or_default();
    if (binary.starts_with("lib") && binary.contains(".so")) || binary.starts_with("python") {
        return Origin::Standard;
    }
    if symbol.is_unnamed() {
        return Origin::Unnamed;
    }
    let folders =
        ["node_modules/", "node_modules\\", "site-packages", "dist-packages", "/pkg/mod/", "/gems/", "/.cargo/"];
    if folders.iter().any(|folder| file.contains(folder)) {
        return Origin::Dependency;
    }
    // pip writes such a script for each command of a package, and the script only starts that package.
    if name == "<module>" && !file.ends_with(".py") && !file.starts_with('<') {
        return Origin::Dependency;
    }
    let by_lists = |standard: &str, dependencies: &str| {
        let dotted = name.rsplit('!').next().unwrap_or(name).replace(['/', '+'], ".");
        let is_in = |packages: &str| {
            packages
                .split_ascii_whitespace()
                .any(|it| dotted.strip_prefix(it).is_some_and(|rest| rest.starts_with('.')))
        };
        origin(is_in(dependencies), is_in(standard))
    };
    match dialect.runtime {
        _ if file.ends_with(".py") || file.starts_with('<') => of_python(file),
        SampledRuntime::Go => {
            let first = name.split('/').next().filter(|_| package(symbol).contains('/')).unwrap_or(package(symbol));
            origin(file.contains("@v"), !name.contains('.') || is_any(first.trim_end_matches(':'), GO_STANDARD))
        }
        // The JVM's own code is C++.
        SampledRuntime::Jvm if name.contains("::") || !name.contains('.') || name.contains(".so") => Origin::Standard,
        SampledRuntime::Jvm if name.contains("$$Lambda") || is_compiler_copy(name) => Origin::Standard,
        SampledRuntime::Jvm => by_lists(JVM_STANDARD, JVM_DEPENDENCIES),
        SampledRuntime::DotNet => by_lists(DOTNET_STANDARD, DOTNET_DEPENDENCIES),
        SampledRuntime::JavaScript if file.is_empty() => {
            origin(false, dialect.has_urls || is_any(name, JAVASCRIPT_BUILT_INS) || name.starts_with("RegExp: "))
        }
        SampledRuntime::JavaScript => {
            origin(false, starts_with_any(file, "node: internal/ chrome ext: jar: resource: self-hosted"))
        }
        _ if file.starts_with("/rustc/") || is_standard_rust_impl(name) => Origin::Standard,
        SampledRuntime::Native | SampledRuntime::Unknown => origin(
            false,
            file.is_empty()
                && (starts_with_any(name, NATIVE_PREFIXES)
                    || name.strip_prefix("operator").is_some_and(|rest| !rest.starts_with(is_in_identifier))
                    || starts_with_any(name, KERNEL_PREFIXES)
                    || is_any(name, C_LIBRARY)),
        ),
    }
}

fn origin(is_dependency: bool, is_standard: bool) -> Origin {
    match (is_dependency, is_standard) {
        (true, _) => Origin::Dependency,
        (_, true) => Origin::Standard,
        _ => Origin::Own,
    }
}

/// Such as `<u64 as core::ops::Add>::add` and `<[T]>::sort`, where neither the type nor the trait is the program's.
fn is_standard_rust_impl(name: &str) -> bool {
    let Some((subject, _)) = name.strip_prefix('<').and_then(|rest| rest.split_once(">::")) else { return false };
    let mut paths = subject.split(|it| !is_in_identifier(it) && it != ':').filter(|word| word.contains("::"));
    paths.all(|path| starts_with_any(path, "std:: core:: alloc::"))
}

/// GCC names its copies of a C function `f.isra.0` and the like.
fn is_compiler_copy(name: &str) -> bool {
    name.split('.').nth(1).is_some_and(|part| is_any(part, "isra part constprop cold"))
}

fn of_python(file: &str) -> Origin {
    let first = file.split(['/', '\\']).next().unwrap_or(file).trim_end_matches(".py");
    let is_installed = file.contains("/lib/python") || file.contains("\\Lib\\");
    let is_built_in = file.starts_with("<frozen") || file.starts_with("<built-in");
    origin(is_any(first, PYTHON_DEPENDENCIES), is_installed || is_built_in || is_any(first, PYTHON_STANDARD))
}

/// The package, namespace, folder or library that a function is in. Empty if nothing tells.
pub fn package(symbol: Symbol<'_>) -> &str {
    let (name, file) = (symbol.bare_name(), symbol.source_file());
    if let Some((_, inside)) = file.rsplit_once("node_modules/").or(file.rsplit_once("site-packages/")) {
        let parts = if inside.starts_with('@') { 2 } else { 1 };
        return &inside[..inside.match_indices('/').nth(parts - 1).map_or(inside.len(), |it| it.0)];
    }
    // A generic function of Go holds its shape in brackets, which may have slashes.
    let plain = name.split(['[', '<']).next().unwrap_or(name);
    let last_part = plain.rfind('/').map_or(0, |slash| slash + 1);
    let is_go = file.ends_with(".go") || file.ends_with(".s") || plain[last_part..].starts_with(char::is_lowercase);
    match plain[last_part..].find('.') {
        _ if symbol.name.len() > name.len() && symbol.name[name.len()..].starts_with(" (") => {
            file.rsplit_once('/').map_or(file, |it| it.0)
        }
        _ if !symbol.module.is_empty() && file.is_empty() => symbol.module.rsplit('/').next().unwrap_or_default(),
        Some(dot) if is_go && !symbol.name.ends_with(')') => &plain[..last_part + dot],
        Some(_) => {
            let class = plain.rsplit_once('.').map_or(plain, |it| it.0);
            class.rsplit_once(['.', '/']).map_or(class, |it| it.0)
        }
        None => plain.split_once("::").map_or("", |it| it.0),
    }
}
