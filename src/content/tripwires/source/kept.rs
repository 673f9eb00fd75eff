//! What the rules have worked out from a file, so that each is worked out once.

use std::any::Any;
use std::cell::OnceCell;

/// Holds one value of each type.
#[derive(Default)]
pub struct Kept(OnceCell<(Box<dyn Any + Send>, Box<Kept>)>);

impl Kept {
    pub fn get_or_init<T: Any + Send>(&self, read: impl Fn() -> T) -> &T {
        if let Some((value, rest)) = self.0.get() {
            return value.downcast_ref().unwrap_or_else(|| rest.get_or_init(read));
        }
        // If `read` has itself filled this place, the next round moves on.
        let _ = self.0.set((Box::new(read()), Box::default()));
        self.get_or_init(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_first_value_of_each_type() {
        let kept = Kept::default();
        assert_eq!(*kept.get_or_init(|| u32::from(*kept.get_or_init(|| 1_u8)) + 1), 2);
        assert_eq!((*kept.get_or_init(|| 9_u8), *kept.get_or_init(|| 9_u32)), (1, 2));
    }
}
