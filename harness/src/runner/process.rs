//! One worker process, seen from the pool.

use std::{
    io::{self, BufReader, Write},
    process::{Child, ChildStdin, Command, Stdio},
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc::Sender},
    thread,
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{
    Report,
    framing::{self, Frame},
    protocol::{Event, Greeting, Phase, Refusal, Request, Ticket},
};

/// Characters kept of a worker's last message.
const LONGEST_MESSAGE: usize = 400;
/// How often a worker whose output has ended is asked whether it has exited.
const EXIT_POLL: Duration = Duration::from_micros(200);

/// Tells a worker from those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkerId(pub u64);

/// What the pool has to act on.
pub enum News<R> {
    Ready(Box<Greeting>),
    Refused(Refusal),
    Done(Ticket, R),
    Aborted(Ticket, String),
    Fatal(Ticket, String),
    Retire,
    Leftover(String),
    Closed,
}

/// News, with the worker that it is from.
pub type Letter<R> = (WorkerId, News<R>);

/// What a worker was last seen doing.
#[derive(Clone, Debug)]
pub struct Activity {
    /// The job that is in the backend.
    pub holder: Option<(Ticket, Phase)>,
    /// When the holder entered or, with no holder, when anything last happened.
    pub since: Instant,
    /// The last line printed since a job last entered the backend.
    pub message: Option<String>,
}

/// A running worker. Dropping it kills it.
pub struct Process {
    child: Arc<Mutex<Child>>,
    input: Option<ChildStdin>,
    activity: Arc<Mutex<Activity>>,
}

impl Process {
    /// Starts `command`, whose news goes to `inbox`. With `echo`, what it prints is passed on.
    pub fn spawn<R: Report>(
        mut command: Command,
        id: WorkerId,
        inbox: Sender<Letter<R>>,
        echo: bool,
    ) -> io::Result<Self> {
        let (output, writer) = io::pipe()?;
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer);
        // Ctrl-C must reach the runner alone, or it would look like a crash of each worker's case.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn()?;
        // It holds copies of the pipe's writing end, which would keep the pipe from ending.
        drop(command);

        let activity = Activity { holder: None, since: Instant::now(), message: None };
        let (input, activity) = (child.stdin.take(), Arc::new(Mutex::new(activity)));
        let process = Self { child: Arc::new(Mutex::new(child)), input, activity };
        let (child, activity) = (Arc::clone(&process.child), Arc::clone(&process.activity));
        thread::Builder::new().spawn(move || {
            framing::read(BufReader::new(output), |frame| {
                if let (true, Frame::Text(text)) = (echo, &frame) {
                    let _ = writeln!(io::stderr(), "{text}");
                }
                if let Some(news) = digest(frame, &activity) {
                    let _ = inbox.send((id, news));
                }
            });
            // A GPU context is slow to go, and the pool must not wait for that.
            while matches!(lock(&child).try_wait(), Ok(None)) {
                thread::sleep(EXIT_POLL);
            }
            let _ = inbox.send((id, News::Closed));
        })?;
        Ok(process)
    }

    /// Sends a request. A failure is not reported here: a dead worker's output ends as well.
    pub fn send<T: Serialize>(&mut self, request: &Request<&T>) -> serde_json::Result<()> {
        let mut line = serde_json::to_vec(request)?;
        line.push(b'\n');
        let _ = self.input.as_mut().map(|input| input.write_all(&line));
        Ok(())
    }

    pub fn activity(&self) -> MutexGuard<'_, Activity> {
        lock(&self.activity)
    }

    /// Ends the process if it has not ended, and describes its exit status.
    pub fn stop(&mut self) -> String {
        let mut child = lock(&self.child);
        let _ = child.kill();
        child.wait().map_or_else(|error| error.to_string(), |status| status.to_string())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Notes a frame in `activity`. Most need no more, which spares the pool's thread a wake-up.
fn digest<R: Report>(frame: Frame<'_>, activity: &Mutex<Activity>) -> Option<News<R>> {
    let event = match frame {
        Frame::Text(text) => {
            lock(activity).message = Some(text.chars().take(LONGEST_MESSAGE).collect());
            return None;
        }
        Frame::Event(json) => serde_json::from_slice(json),
    };
    let mut activity = lock(activity);
    if activity.holder.is_none() || matches!(event, Ok(Event::Left)) {
        activity.since = Instant::now();
    }
    match event {
        Ok(Event::Entered(ticket, phase)) => {
            activity.holder = Some((ticket, phase));
            activity.message = None;
            None
        }
        Ok(Event::Left) => {
            activity.holder = None;
            None
        }
        Ok(Event::Ready(greeting)) => Some(News::Ready(greeting)),
        Ok(Event::Refused(refusal)) => Some(News::Refused(refusal)),
        Ok(Event::Done(ticket, report)) => Some(News::Done(ticket, report)),
        Ok(Event::Aborted(ticket, message)) => Some(News::Aborted(ticket, message)),
        Ok(Event::Fatal(ticket, cause)) => Some(News::Fatal(ticket, cause)),
        Ok(Event::Retire) => Some(News::Retire),
        Ok(Event::Leftover(fault)) => Some(News::Leftover(fault)),
        Err(error) => {
            activity.message = Some(format!("its report cannot be read: {error}"));
            Some(News::Closed)
        }
    }
}
