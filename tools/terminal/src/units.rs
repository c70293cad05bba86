//! Numbers for people.

/// `part / whole`, or 0 of nothing.
pub fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// The unit that suits a time: its nanoseconds and its name.
pub fn time_unit(nanoseconds: f64) -> (f64, &'static str) {
    let units = [(1e9, "s"), (1e6, "ms"), (1e3, "µs")];
    units
        .into_iter()
        .find(|unit| nanoseconds >= unit.0 * 0.9995)
        .unwrap_or((1.0, "ns"))
}

pub fn time(nanoseconds: f64) -> String {
    let (size, unit) = time_unit(nanoseconds);
    let value = nanoseconds / size;
    let decimals = if size == 1.0 {
        0
    } else {
        usize::from(value < 99.95) + usize::from(value < 9.995)
    };
    format!("{value:.decimals$} {unit}")
}

pub fn percent(fraction: f64) -> String {
    format!("{:.0}%", fraction * 100.0)
}

pub fn bytes(bytes: u64) -> String {
    indicatif::BinaryBytes(bytes).to_string()
}

pub fn count(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// "1 call", "2,000 calls".
pub fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

#[test]
fn times_have_three_digits() {
    let times = [0.0, 12.0, 999.9, 12_345.0, 99_990_000.0, 7.2e12].map(time);
    assert_eq!(
        times,
        ["0 ns", "12 ns", "1.00 µs", "12.3 µs", "100 ms", "7200 s"]
    );
}
