//! For each group of cells, the blocks that a later one may have to wait for.

use super::walk::Used;
use super::{filled, push};

/// The most blocks that a group remembers.
const MAX_USERS: usize = 32;

/// Each cell's last writer, and its readers since.
pub struct Users(Vec<Vec<(u32, Used)>>);

impl Users {
    pub fn new(groups: usize) -> Option<Users> {
        filled(groups).map(Users)
    }

    /// Enters the next block's use of a group, and names the blocks that it must follow.
    pub fn enter(
        &mut self,
        block: u32,
        (group, mut own): (usize, Used),
        mut follows: impl FnMut(u32) -> Option<()>,
    ) -> Option<()> {
        let users = &mut self.0[group];
        for (other, used) in users.iter_mut() {
            if used.written & own.read | (used.written | used.read) & own.written != 0 {
                follows(*other)?;
            }
            used.read &= !own.written;
            used.written &= !own.written;
        }
        users.retain(|(_, used)| used.read | used.written != 0);
        if users.len() == MAX_USERS {
            // A block that is forgotten goes before this one, which then stands for it.
            let reader = users.iter().position(|(_, used)| used.written == 0);
            let (other, used) = users.remove(reader.unwrap_or(0));
            follows(other)?;
            own.read |= used.read;
            own.written |= used.written;
        }
        push(users, (block, own))
    }
}
