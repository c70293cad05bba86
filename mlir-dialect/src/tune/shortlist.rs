//! Which transforms are worth timing for a matrix and a kernel.

use super::structure::Structure;
use crate::{layout::Values, signature::Signature};

/// Lists of transforms. `round` is the precision that the user allows values to be rounded to.
pub fn shortlist(
    matrix: &Structure,
    kernel: &Signature,
    round: Option<Values>,
    threads: usize,
) -> Vec<String> {
    let Structure {
        rows, cols, block, ..
    } = *matrix;
    let (square, narrow) = (rows == cols, rows.max(cols) <= 1 << 16);
    let local = narrow || matrix.near_diagonal > 0.9;
    let skewed = matrix.in_long_rows > 0.15;
    let index = match () {
        _ if narrow => " index=i16",
        _ if local => " index=rel16",
        _ => "",
    };
    let vectors = kernel
        .parameters
        .iter()
        .any(|parameter| !parameter.trailing.is_empty());
    let symmetric = square && matrix.symmetric > 0.8 && !kernel.scatters && !kernel.positions;
    let triangle = format!(
        " triangle={}",
        (2 * threads).next_power_of_two().clamp(4, 4096)
    );

    let mut list = vec![format!("format=csr{index}")];
    let mut add = |transforms: String, mirrors_well: bool| {
        if symmetric && mirrors_well {
            list.push(format!("{transforms}{triangle}"));
        }
        list.push(transforms);
    };
    if block > 1 {
        add(format!("format=bcsr:{block}x{block}{index}"), true);
    }
    if vectors {
        // The lanes are the kernel's own, so only the order of entries is left to choose.
        if !local {
            add("format=csr reorder=rcm".into(), false);
            add("cache-block=2048".into(), false);
        }
    } else {
        if matrix.diagonal_fill > 0.55 {
            add("format=dia:16".into(), matrix.diagonal_fill < 0.9);
            add("format=dia:32".into(), true);
        }
        if matrix.slice_fill > 0.8 {
            add(format!("format=sell:16{index}"), false);
        }
        if matrix.slice_fill < 0.95 {
            add(format!("format=sell:8 sort-rows{index}"), false);
            let other = if matrix.entries < 1 << 20 { 4 } else { 16 };
            add(format!("format=sell:{other} sort-rows{index}"), false);
        }
        if matrix.in_long_rows > 0.02 && local {
            add(
                format!("format=sell:4 sort-rows{index} split=sell_sorted:1"),
                false,
            );
        }
        if !local && square && !skewed {
            add(
                "format=sell:8 sort-rows index=rel16 reorder=rcm".into(),
                false,
            );
            add(
                "format=sell:16 sort-rows index=rel16 reorder=rcm".into(),
                false,
            );
        }
        if !local && square && skewed {
            add("cache-block reorder=degree".into(), false);
            add("format=sell:8 sort-rows split=sell_sorted:1".into(), false);
        }
        if !local {
            add("cache-block=4096".into(), false);
        }
    }

    let precision = match round {
        _ if matrix.exact_in_bf16 > 0.9 => " narrow=bf16".into(),
        Some(values) => format!(" round={}", values.word()),
        None if matrix.exact_in_f32 > 0.9 => " narrow=f32".into(),
        None => String::new(),
    };
    let own = if kernel.scatters { " own" } else { "" };
    list.into_iter()
        .map(|transforms| format!("{transforms}{precision}{own}"))
        .collect()
}
