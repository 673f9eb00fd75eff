//! Amounts as people read them. JSON, CSV and records keep every digit.

use rust_decimal::{Decimal, RoundingStrategy};

/// Two places, or two significant digits where those would hide a small amount.
pub fn short(amount: Decimal) -> Decimal {
    rounded(amount, usual_places(amount))
}

/// As [`short`], with more places where fewer would put it on the limit or on its other side.
pub fn short_beside(amount: Decimal, limit: Option<Decimal>) -> Decimal {
    let is_true = |shown: &Decimal| limit.is_none_or(|it| shown.cmp(&it) == amount.cmp(&it));
    let mut tries = (usual_places(amount)..amount.scale()).map(|places| rounded(amount, places));
    tries.find(is_true).unwrap_or(amount.normalize())
}

/// `4.30` for 4.3. It drops no digit.
pub fn with_cents(amount: Decimal) -> Decimal {
    let mut amount = amount.normalize();
    if amount.scale() == 1 {
        amount.rescale(2);
    }
    amount
}

fn usual_places(amount: Decimal) -> u32 {
    let digits = amount.mantissa().unsigned_abs().checked_ilog10().map_or(0, |log| log + 1);
    2 + amount.scale().saturating_sub(digits)
}

fn rounded(amount: Decimal, places: u32) -> Decimal {
    amount.round_dp_with_strategy(places, RoundingStrategy::MidpointAwayFromZero).normalize()
}

#[cfg(test)]
mod tests {
    use rust_decimal::dec;

    use super::*;

    #[test]
    fn an_amount_is_short_and_never_lost() {
        let amounts = [dec!(181.818181818182), dec!(0.000724), dec!(-0.3125), dec!(5.000), dec!(0)];
        assert_eq!(
            amounts.map(|it| short(it).to_string()),
            ["181.82", "0.00072", "-0.31", "5", "0"]
        );
        assert_eq!(short(Decimal::MAX), Decimal::MAX);
    }

    #[test]
    fn rounding_never_crosses_or_meets_the_limit() {
        let shown = |amount, limit| short_beside(amount, Some(limit)).to_string();
        assert_eq!(shown(dec!(40.00123), dec!(40)), "40.001");
        assert_eq!(shown(dec!(39.99912), dec!(40)), "39.999");
        assert_eq!(shown(dec!(1.125), dec!(1.125)), "1.125");
        assert_eq!(shown(dec!(41.2345), dec!(40)), "41.23");
    }
}
