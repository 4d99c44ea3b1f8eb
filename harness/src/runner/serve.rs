//! The main function of a worker process.

use std::{
    io::{self, BufRead},
    panic::{self, AssertUnwindSafe},
    process,
    sync::{
        Mutex,
        mpsc::{self, Receiver},
    },
    thread,
};

use opconform_backend::Backend;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    framing,
    lane::{Access, Lane},
    protocol::{Event, Greeting, Refusal, Request, Ticket},
};

/// An open backend, and how to use it.
pub struct Opened {
    /// The backend. It stays on the thread that opened it, as some drivers require.
    pub backend: Box<dyn Backend>,
    /// What to tell the pool.
    pub greeting: Greeting,
    /// The threads that each lane may use for its own work.
    pub threads: usize,
}

/// What a task returns.
pub trait Report: Serialize + DeserializeOwned + Send + 'static {
    /// Whether the task may have damaged the process, so that later jobs would take the blame.
    fn taints_process(&self) -> bool;

    /// What went wrong, if the task holds anything against the backend.
    fn failure(&self) -> Option<String>;
}

/// Opens a backend and does the tasks that arrive on standard input, until told to quit.
///
/// The process ends at once if its input does: that is how no worker outlives its pool.
pub fn serve<T: DeserializeOwned + Send + 'static, R: Report>(
    open: impl FnOnce() -> Result<Opened, Refusal>,
    work: impl Fn(T, &mut dyn Backend) -> R + Sync,
) {
    make_deaths_brief();
    let requests = Mutex::new(listen());
    let Opened { mut backend, greeting, threads } = match open() {
        Ok(opened) => opened,
        Err(refusal) => return emit(&Event::<()>::Refused(refusal)),
    };
    emit(&Event::<()>::Ready(Box::new(greeting.clone())));

    let run_lane = |access: Access<'_>| {
        let _helpers =
            rayon::ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
        let mut lane = Lane::new(&greeting, access);
        while let Some((ticket, task)) = next(&requests) {
            lane.begin(ticket);
            finish(ticket, panic::catch_unwind(AssertUnwindSafe(|| work(task, &mut lane))));
        }
    };
    if greeting.lanes == 1 {
        run_lane(Access::Direct(backend.as_mut()));
    } else {
        thread::scope(|scope| {
            let (sender, errands) = mpsc::channel();
            for _ in 0..greeting.lanes {
                let sender = sender.clone();
                scope.spawn(|| run_lane(Access::Shared(sender)));
            }
            drop(sender);
            errands.iter().for_each(|errand| errand(backend.as_mut()));
        });
    }
    backend.close().iter().for_each(|fault| emit(&Event::<()>::Leftover(fault.to_string())));
}

/// Sends an event to the pool.
pub(super) fn emit<R: Serialize>(event: &Event<R>) {
    let sent = serde_json::to_vec(event)
        .map_err(io::Error::from)
        .and_then(|json| framing::write(&mut io::stdout().lock(), &json));
    if let Err(error) = sent {
        die(&format!("cannot report to the runner: {error}"));
    }
}

/// Blames `ticket` for the end of this process.
pub(super) fn give_up(ticket: Ticket, cause: String) -> ! {
    emit(&Event::<()>::Fatal(ticket, cause));
    process::abort()
}

/// Ends the process without running exit handlers, which can hang with a driver in a bad state.
fn die(message: &str) -> ! {
    use io::Write;
    let _ = writeln!(io::stderr(), "{message}");
    process::abort()
}

fn finish<R: Report>(ticket: Ticket, outcome: thread::Result<R>) {
    match outcome {
        Ok(report) => {
            let tainted = report.taints_process();
            emit(&Event::Done(ticket, report));
            if tainted {
                emit(&Event::<()>::Retire);
            }
        }
        Err(payload) => give_up(ticket, panic_message(payload.as_ref())),
    }
}

pub(super) fn panic_message(payload: &(dyn std::any::Any + Send)) -> String {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    format!("panic: {}", text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message"))
}

fn next<T>(requests: &Mutex<Receiver<T>>) -> Option<T> {
    requests.lock().ok()?.recv().ok()
}

/// Reads requests on a thread of their own, which sees the input end even while a kernel hangs.
fn listen<T: DeserializeOwned + Send + 'static>() -> Receiver<(Ticket, T)> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut sender = Some(sender);
        for line in io::stdin().lock().lines().map_while(Result::ok) {
            match serde_json::from_str(&line) {
                Ok(Request::Do(ticket, task)) => {
                    let _ = sender.as_ref().map(|sender| sender.send((ticket, task)));
                }
                Ok(Request::Quit) => sender = None,
                Err(error) => die(&format!("bad request from the runner: {error}")),
            }
        }
        die("the runner is gone");
    });
    receiver
}

/// A run can hold thousands of crashes, and a core dump of each would fill the disk.
fn make_deaths_brief() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, setrlimit};
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    }
}
