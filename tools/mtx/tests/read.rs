use std::collections::BTreeMap;
use std::io::Write;

use compass_mtx::{Field, MAX_LINE, Matrix, Symmetry, read, read_from};

const CLEAN: &str = "%%MatrixMarket matrix coordinate real general\n\
                     % a comment\n2 3 3\n1 3 1500\n2 1 -0.25\n1 1 2e-300\n";

fn file(kind: &str, body: &str) -> String {
    format!("%%MatrixMarket matrix {kind}\n{body}")
}

fn parse(data: impl AsRef<[u8]>) -> Matrix {
    read_from(data.as_ref(), "a.mtx").unwrap()
}

fn fault(data: impl AsRef<[u8]>) -> String {
    read_from(data.as_ref(), "a.mtx").unwrap_err().to_string()
}

fn dense(matrix: &Matrix, parts: &[f64]) -> Vec<f64> {
    let mut cells = vec![0.0; matrix.rows * matrix.cols];
    for row in 0..matrix.rows {
        for at in matrix.ptr[row] as usize..matrix.ptr[row + 1] as usize {
            cells[row * matrix.cols + matrix.idx[at] as usize] = parts[at];
        }
    }
    cells
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn rows_are_sorted_and_count_from_zero() {
    let expected = Matrix {
        rows: 2,
        cols: 3,
        ptr: vec![0, 2, 3],
        idx: vec![0, 2, 0],
        val: vec![2e-300, 1500.0, -0.25],
        imag: None,
        field: Field::Real,
        symmetry: Symmetry::General,
    };
    assert_eq!(parse(CLEAN), expected);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    for text in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \n\n \t\n  "),
        CLEAN.replace('\n', "\n% more\n"),
        CLEAN.replace(' ', " \t "),
        CLEAN.replace("%%", "%"),
        CLEAN.replace("1500", "1500 % peak"),
        CLEAN.replace("1500", "+1.5D+03"),
        CLEAN.replace("1500", ".15q4"),
        CLEAN.replace("2e-300", "0.2-299"),
        CLEAN.to_uppercase(),
        CLEAN.to_lowercase(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}"),
        format!("\u{feff}\n{CLEAN}"),
    ] {
        assert_eq!(parse(&text), parse(CLEAN), "{text:?}");
        assert_eq!(parse(gzip(&text)), parse(CLEAN), "gzipped {text:?}");
    }
    let (head, tail) = CLEAN.split_at(60);
    assert_eq!(parse([gzip(head), gzip(tail)].concat()), parse(CLEAN));
}

#[test]
fn every_storage_is_expanded() {
    #[rustfmt::skip]
    let cases = [
        ("coordinate integer symmetric", "2 2 2\n1 1 3\n2 1 4", [3., 4., 4., 0.], None),
        ("coordinate real symmetric", "2 2 1\n1 2 4", [0., 4., 4., 0.], None),
        ("coordinate pattern symmetric", "2 2 1\n2 1", [0., 1., 1., 0.], None),
        ("coordinate real skew-symmetric", "2 2 1\n2 1 4", [0., -4., 4., 0.], None),
        ("coordinate real general", "2 2 0", [0.; 4], None),
        ("coordinate complex general", "2 2 2\n2 1 4 5\n2 1 1 1", [0., 0., 5., 0.], Some([0., 0., 6., 0.])),
        ("coordinate complex symmetric", "2 2 1\n2 1 4 5", [0., 4., 4., 0.], Some([0., 5., 5., 0.])),
        ("coordinate complex hermitian", "2 2 1\n2 1 4 5", [0., 4., 4., 0.], Some([0., -5., 5., 0.])),
        ("coordinate complex skew-symmetric", "2 2 1\n2 1 4 5", [0., -4., 4., 0.], Some([0., -5., 5., 0.])),
        ("array real general", "2 2\n1\n2\n3\n-Inf", [1., 3., 2., f64::NEG_INFINITY], None),
        ("array real symmetric", "2 2\n1\n2\n3", [1., 2., 2., 3.], None),
        ("array real skew-symmetric", "2 2\n2", [0., -2., 2., 0.], None),
    ];
    for (kind, body, real, imag) in cases {
        let matrix = parse(file(kind, body));
        assert!(kind.ends_with(&format!(" {} {}", matrix.field, matrix.symmetry)));
        assert_eq!(dense(&matrix, &matrix.val), real, "{kind}");
        let found = matrix.imag.as_ref().map(|parts| dense(&matrix, parts));
        assert_eq!(found, imag.map(Vec::from), "{kind}");
    }
}

#[test]
fn a_symmetric_file_may_use_both_triangles_for_different_entries() {
    let matrix = parse(file("coordinate real symmetric", "3 3 2\n2 1 4\n2 3 5"));
    assert_eq!(matrix.val, [4.0, 4.0, 5.0, 5.0]);
}

#[test]
fn faults_name_their_line_and_cause() {
    const REAL: &str = "coordinate real general";
    #[rustfmt::skip]
    let cases = [
        ("coordinate text general", "", "1: expected real, integer, complex or pattern, found `text`"),
        ("array pattern general", "", "1: the array format holds values"),
        (REAL, "% only this", "2: the file ends before its size line"),
        (REAL, "2 2", "2: expected the number of entries, found the end of the line"),
        (REAL, "500000001 2 1", "2: 500000001 rows are more than the limit of 500000000"),
        (REAL, "2 2 99999999999", "2: 99999999999 entries are more than the limit"),
        (REAL, "2 99999999999999999999999 1", "2: expected the number of columns"),
        ("array real general", "100000 100000", "2: 10000000000 entries are more than the limit"),
        (REAL, "9 9 1000000000\n1 1 1", "3: the file ends after 1 of the 1000000000 entries"),
        (REAL, "2 2 1\r\n\r\n1 1 1\r\n2 2 1", "5: more entries than the 1 that"),
        (REAL, "2 2 1\n0 1 1", "3: row index 0 is outside 1 to 2"),
        (REAL, "2 2 1\n1 3 1", "3: column index 3 is outside 1 to 2"),
        (REAL, "2 2 1\n-1 1 1", "3: expected a row index, found `-1`"),
        (REAL, "2 2 1\n1 1.5", "3: expected a column index, found `1.5`"),
        (REAL, "2 2 1\n1 1", "3: expected a value, found the end of the line"),
        (REAL, "2 2 1\n1 1 1,5", "3: expected a value, found `1,5`"),
        (REAL, "2 2 1\n1 1 1.5e", "3: expected a value, found `1.5e`"),
        (REAL, "2 2 1\n1 1 \0", "3: expected a value, found `\\x00`"),
        (REAL, "2 2 1\n1 1 1e999", "3: the value `1e999` is too large"),
        (REAL, "2 2 1\n1 1 1 2", "3: expected the end of the line, found `2`"),
        ("coordinate real symmetric", "2 3 0", "2: a symmetric matrix must be square"),
        ("coordinate real symmetric", "2 2 2\n2 1 4\n1 2 4", "4: (1, 2) and (2, 1) are both stored"),
        ("coordinate real skew-symmetric", "2 2 1\n1 1 4", "3: the diagonal of a skew"),
        ("coordinate complex hermitian", "2 2 1\n1 1 4 1", "3: the diagonal of a hermitian"),
    ];
    for (kind, body, expected) in cases {
        let message = fault(file(kind, body));
        assert!(
            message.starts_with(&format!("a.mtx:{expected}")),
            "{message}"
        );
    }
    assert!(fault("").starts_with("a.mtx: not a Matrix Market file"));
    assert!(fault("1 2 3").starts_with("a.mtx:1: not a Matrix Market file"));
    assert!(
        fault(file(REAL, &"%".repeat(2 * MAX_LINE))).starts_with("a.mtx:2: the line is longer")
    );
    let missing = read("no/such.mtx").unwrap_err().to_string();
    assert!(missing.starts_with("no/such.mtx: cannot read the file: No such file"));
}

#[test]
fn a_gzip_file_cut_anywhere_is_refused() {
    let whole = gzip(CLEAN);
    for length in 0..whole.len() {
        assert!(read_from(&whole[..length], "a.mtx").is_err(), "{length}");
    }
}

/// Long enough for lines and CRLF pairs to straddle the reader's chunks.
#[test]
fn shuffled_and_repeated_entries_match_a_map() {
    const ENTRIES: usize = 30_000;
    let mut state = 1_u64;
    let mut below = |bound: u64| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        (state >> 33) % bound
    };
    let mut body = format!("300 200 {ENTRIES}\r\n");
    let mut sums = BTreeMap::new();
    for _ in 0..ENTRIES {
        let (row, col, value) = (2 * below(150), below(200), below(1 << 30) as f64 / 7.0);
        body += &format!("{} {} {value:e}\r\n", row + 1, col + 1);
        *sums.entry((row, col)).or_insert(0.0) += value;
    }
    let text = file("coordinate real general", &body);
    let matrix = parse(&text);
    assert!(matrix.val.iter().eq(sums.values()));
    assert!(
        matrix
            .idx
            .iter()
            .copied()
            .eq(sums.keys().map(|key| key.1 as i32))
    );
    let starts = (0..=300).map(|row| sums.range(..(row, 0)).count() as i32);
    assert!(matrix.ptr.iter().copied().eq(starts));
    assert!(fault(text + "1 1 1").starts_with(&format!("a.mtx:{}: more", ENTRIES + 3)));
}
