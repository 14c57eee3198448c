use std::collections::BTreeSet;

use accc_abi::Dimension;
use proptest::prelude::*;

use super::seeded;
use crate::records::Text;
use crate::section::{Plane, Section};

fn section(name: &'static std::ffi::CStr, element_bytes: usize, dimensions: &[(i64, i64, i64)]) -> Section {
    let dimensions =
        dimensions.iter().map(|&(first, count, stride)| Dimension { first, count, stride, lower_bound: -1 });
    Section { name: Text::new(name.as_ptr()), base: 10_000, element_bytes, dimensions: dimensions.collect() }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn planes_span_and_membership_match_the_elements(
        element_bytes in 1usize..5,
        dimensions in prop::collection::vec((0i64..3, 0i64..4, -24i64..25), 0..4),
    ) {
        let section = section(c"a", element_bytes, &dimensions);
        let elements = dimensions.iter().fold(vec![10_000], |elements: Vec<i64>, &(first, count, stride)| {
            (first..first + count).flat_map(|index| elements.iter().map(move |at| at + index * stride)).collect()
        });
        let bytes: BTreeSet<usize> = elements.iter().flat_map(|&at| at as usize..at as usize + element_bytes).collect();
        prop_assert_eq!(&section.planes().into_iter().flat_map(Plane::runs).flatten().collect::<BTreeSet<_>>(), &bytes);
        prop_assert_eq!(section.span(), bytes.first().zip(bytes.last()).map(|(&low, &high)| low..high + 1));
        prop_assert_eq!((9_600..10_400).filter(|&at| section.holds(at)).collect::<BTreeSet<_>>(), bytes);
    }
}

#[test]
fn a_face_of_a_cube_is_one_plane() {
    let face = section(c"a", 8, &[(2, 1, 8), (0, 10, 80), (0, 10, 800)]);
    assert_eq!(face.planes(), [Plane { start: 10_016, width: 8, rows: 100, pitch: 80 }]);
}

#[test]
fn bounds_are_shown_as_fortran_has_them() {
    let part = section(c"t(i)%a(lo:min(n,m),:)", 8, &[(2, 3, 8), (0, 2, 80)]);
    assert_eq!(part.to_string(), "t(i)%a(1:3,-1:0), 48 bytes");
    assert_eq!(section(c"t(i)", 8, &[]).to_string(), "t(i), 8 bytes");
}
