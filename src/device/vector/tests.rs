//! Every operation of every form that runs here, against the same on single cells.

use super::{Algorithm, Cell, Vector, Vectors, dispatch, lanes};
use crate::device::Simd;
use fastrand::Rng;

struct Comparison(Simd);

fn assert_cells<V: Vector>(found: V, wanted: impl Fn(usize) -> i32) {
    (0..V::LANES).for_each(|lane| assert_eq!(found.lane(lane), V::Cell::wrap(wanted(lane)).into()));
}

fn compare<V: Vector>(simd: Simd, random: &mut Rng) -> [V; 2] {
    assert_eq!(lanes::<V::Cell>(simd), V::LANES);
    let [a, b] = [(); 2].map(|()| V::from_fn(|_| random.i32(V::MIN..=V::MAX)));
    assert_cells(a.add(b), |lane| a.lane(lane).wrapping_add(b.lane(lane)));
    assert_cells(a.sub(b), |lane| a.lane(lane).wrapping_sub(b.lane(lane)));
    assert_cells(a.max(b), |lane| a.lane(lane).max(b.lane(lane)));
    assert_cells(a.min(b), |lane| a.lane(lane).min(b.lane(lane)));
    assert_cells(a.saturating_add(b), |lane| a.lane(lane).saturating_add(b.lane(lane)).clamp(V::MIN, V::MAX));
    assert_cells(a.saturating_sub(b), |lane| a.lane(lane).saturating_sub(b.lane(lane)).clamp(V::MIN, V::MAX));
    assert_cells(a.shift_in(5), |lane| if lane == 0 { 5 } else { a.lane(lane - 1) });
    assert_cells(a.max(V::splat(0)).prefix_max(), |lane| (0..=lane).map(|lane| a.lane(lane)).fold(0, i32::max));
    let (table, codes) = ([(); 32].map(|()| random.i8(..)), [(); 64].map(|()| random.u8(..32)));
    assert_cells(V::of_codes(&table, &codes), |lane| table[usize::from(codes[lane])].into());
    let looked_up = V::from_fn(|lane| codes[lane].into()).look_up(&table.map(i16::from));
    assert_cells(looked_up, |lane| table[usize::from(codes[lane])].into());
    [a, b]
}

fn compare_masks<V: Vector>([a, b]: [V; 2]) {
    (0..V::LANES).for_each(|lane| assert_eq!(a.lanes_above(b) & V::mask_of(lane) != 0, a.lane(lane) > b.lane(lane)));
    assert!(!a.any_above(a.max(b)) && a.any_above(b) == (a.lanes_above(b) != 0));
}

impl Algorithm for Comparison {
    type Output = ();

    fn run<Set: Vectors>(self) {
        for random in &mut (0..100).map(Rng::with_seed).collect::<Vec<_>>() {
            compare::<Set::I8>(self.0, random);
            compare_masks(compare::<Set::I16>(self.0, random));
            compare_masks(compare::<Set::I32>(self.0, random));
        }
    }
}

#[test]
fn every_form_agrees_with_single_cells() {
    Simd::available().into_iter().for_each(|simd| dispatch(simd, Comparison(simd)));
}
