//! Which commands are known to be complete at some point, and thanks to which barriers and waits.

/// A place in the host's code that issues barriers or waits.
#[derive(Clone, Copy)]
pub struct Site(pub usize);

/// The sites that lie on every path from a command to a later point. Take any of them away, and
/// the two are no longer ordered.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Path(u64);

impl Path {
    /// The path that needs no site.
    pub const DIRECT: Self = Self(0);
    /// The mark of an event that orders execution but not memory.
    pub const UNSCOPED: Self = Self(1 << 62);
    /// No path at all. With every bit set, it gives way to any real path in an intersection.
    const NONE: Self = Self(u64::MAX);

    /// The path through one site. Sites past the last bit share it, and so are needed together.
    pub fn through(site: Site) -> Self {
        Self(1 << site.0.min(61))
    }

    pub fn then(self, next: Self) -> Self {
        Self(self.0 | next.0)
    }

    pub fn contains(self, other: Self) -> bool {
        self.then(other) == self
    }
}

/// For one point in time, the path from each command of the history, by its position there.
#[derive(Clone, Default)]
pub struct Order(Vec<Path>);

impl Order {
    /// The path from a command, if it is known to be complete.
    pub fn path_from(&self, command: usize) -> Option<Path> {
        self.0.get(command).copied().filter(|&path| path != Path::NONE)
    }

    /// Puts this point directly after a command.
    pub fn follow_command(&mut self, command: usize) {
        self.grow(command + 1);
        self.0[command] = Path::DIRECT;
    }

    /// Puts this point after another, by way of `step`.
    pub fn follow(&mut self, earlier: &Self, step: Path) {
        self.grow(earlier.0.len());
        self.0.iter_mut().zip(&earlier.0).for_each(|(own, other)| own.0 &= other.then(step).0);
    }

    /// Makes the writes of all complete commands visible, as a memory barrier does.
    pub fn flush(&mut self) {
        let known = self.0.iter_mut().filter(|path| **path != Path::NONE);
        known.for_each(|path| path.0 &= !Path::UNSCOPED.0);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    fn grow(&mut self, len: usize) {
        self.0.resize(len.max(self.0.len()), Path::NONE);
    }
}
