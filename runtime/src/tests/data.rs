use accc_abi::Action::*;
use accc_abi::clause_flags::*;

use super::*;
use crate::accelerator::Pointer;
use crate::descriptor::{Descriptor, Integers};

#[test]
fn partial_presence_names_both_ranges() {
    let (device, a) = (emu(), Array::new(0..100));
    device.enter(SYNC, [clause(CopyIn, 0, a.part(10, 40))]).unwrap();
    assert_eq!(
        message(device.enter(SYNC, [clause(Copy, STRUCTURED, a.whole())])),
        "t.f90:10: error: 'a' is partially present on emu device 0\n  \
         needed:  a(1:100), 400 bytes\n  \
         present: a(11:50), 160 bytes, mapped at t.f90:10"
    );
    assert!(
        message(device.update(SYNC, UpdateHost, a.part(60, 2)))
            .contains("'a' is not present on emu device 0")
    );
}

#[test]
fn an_implicit_clause_takes_the_part_that_is_present() {
    let (device, a) = (emu(), Array::new(0..8));
    let [part] = device.enter(SYNC, [clause(CopyIn, 0, a.part(2, 3))]).unwrap();
    let implicit = device.enter(SYNC, [clause(Copy, STRUCTURED | IMPLICIT, a.whole())]).unwrap();
    assert_eq!(implicit[0].device, part.device);
    device.write(SYNC, part.device + 8, &[7, 7, 7]);
    device.exit(SYNC, &[clause(Delete, 0, a.part(2, 3))]).unwrap();
    device.exit(SYNC, &implicit).unwrap();
    assert_eq!(a.values(), [0, 1, 7, 7, 7, 5, 6, 7]);
}

#[test]
fn no_create_keeps_the_host_address_of_absent_data() {
    let (device, a) = (emu(), Array::new(0..4));
    let absent = device.enter(SYNC, [clause(NoCreate, STRUCTURED, a.whole())]).unwrap();
    assert_eq!(absent[0].device, a.base);
    device.copy_in(SYNC, a);
    device.exit(SYNC, &absent).unwrap();
    assert!(device.has(&a.whole()));
}

#[test]
fn new_memory_is_poisoned_unless_zeroed() {
    let (device, a, b) = (emu(), Array::new([1, 1]), Array::new([1, 1]));
    let [plain, zeroed] =
        device.enter(SYNC, [clause(Create, 0, a.whole()), clause(Create, ZERO, b.whole())]).unwrap();
    assert!(device.read(plain.device, 2).into_iter().all(|bits| f32::from_bits(bits).is_nan()));
    assert_eq!(device.read(zeroed.device, 2), [0, 0]);
}

#[test]
fn a_reversed_section_moves_only_its_elements() {
    for queue in [SYNC, Queue::numbered(1)] {
        let (device, a) = (emu(), Array::new(0..7));
        let entered = device.enter(queue, [clause(Copy, STRUCTURED, a.strided(5, 3, -2))]).unwrap();
        device.write(queue, entered[0].device - 16, &[10, 20, 30, 40, 50]);
        device.exit(queue, &entered).unwrap();
        device.wait(None).unwrap();
        assert_eq!(a.values(), [0, 10, 2, 30, 4, 50, 6]);
    }
}

#[test]
fn the_gaps_of_a_strided_section_are_not_present() {
    let (device, a) = (emu(), Array::new(0..9));
    device.enter(SYNC, [clause(CopyIn, 0, a.strided(0, 5, 2))]).unwrap();
    assert!(device.has(&a.strided(4, 2, 2)));
    for flags in [STRUCTURED, STRUCTURED | IMPLICIT] {
        let between = device.enter(SYNC, [clause(Copy, flags, a.strided(1, 4, 2))]);
        assert!(message(between).contains("partially present"));
    }
}

#[test]
fn interleaved_sections_of_one_directive_share_a_mapping() {
    let (device, a) = (emu(), Array::new(0..6));
    let clauses =
        [clause(CopyIn, STRUCTURED, a.strided(0, 3, 2)), clause(CopyOut, STRUCTURED, a.strided(1, 3, 2))];
    let entered = device.enter(SYNC, clauses).unwrap();
    assert_eq!(entered[1].device, entered[0].device + 4);
    device.write(SYNC, entered[0].device, &[9; 6]);
    device.exit(SYNC, &entered).unwrap();
    assert_eq!(a.values(), [0, 9, 2, 9, 4, 9]);
}

#[test]
fn attached_descriptors_differ_on_the_two_sides_and_survive_copies() {
    let (device, target) = (emu(), Array::new(0..4));
    // Two integers, then a descriptor of rank 1.
    let parent = Array::new([0; 14]);
    unsafe {
        ((parent.base + 8) as *mut Integers)
            .write(Integers::new(std::slice::from_raw_parts(target.base as *const i32, 4)))
    };
    let original = parent.values();
    let pointer = Some(Pointer::Fortran(Descriptor((parent.base + 8) as *const _)));
    let component = |action| Clause::new(action, 0, target.part(1, 2), pointer);
    let base_on = |device_parent: usize| {
        let words = device.read(device_parent + 8, 2);
        words[0] as usize | (words[1] as usize) << 32
    };

    let [child, entered] =
        device.enter(SYNC, [component(CopyIn), clause(Create, 0, parent.whole())]).unwrap();
    assert_eq!(base_on(entered.device), child.device);
    assert_eq!(device.read(entered.device + 16, 10), original[4..]);
    device.update(SYNC, UpdateDevice, parent.whole()).unwrap();
    assert_eq!(base_on(entered.device), child.device);
    device.write(SYNC, entered.device, &[5, 6]);
    device.update(SYNC, UpdateHost, parent.whole()).unwrap();
    assert_eq!(parent.values(), [&[5, 6], &original[2..]].concat());

    device.enter(SYNC, [component(Attach)]).unwrap();
    device.exit(SYNC, &[component(Detach)]).unwrap();
    assert_eq!(base_on(entered.device), child.device);
    device.exit(SYNC, &[component(Delete)]).unwrap();
    assert_eq!(base_on(entered.device), target.base);
}

#[test]
fn queued_work_is_held_back_until_something_waits() {
    let (device, a) = (emu(), Array::new([1]));
    let [first, second, other] = [1, 2, 3].map(Queue::numbered);
    let address = device.copy_in(SYNC, a);
    device.write(first, address, &[2]);
    device.wait_on(line(1), second, &device, Some(&[first])).unwrap();
    device.update(second, UpdateHost, a.whole()).unwrap();
    device.wait(Some(&[other])).unwrap();
    assert_eq!((a.values(), device.read(address, 1)), (vec![1], vec![1]));
    assert!(!device.test(Some(&[second])).unwrap());
    assert!((0..10).any(|_| device.test(Some(&[second])).unwrap()));
    assert_eq!(a.values(), [2]);
}

#[test]
fn a_queue_can_wait_for_another_device() {
    let (one, other, a, queue) = (emu(), emu(), Array::new([1]), Queue::numbered(1));
    let (source, target) = (one.copy_in(SYNC, a), other.copy_in(SYNC, a));
    one.write(queue, source, &[2]);
    one.update(queue, UpdateHost, a.whole()).unwrap();
    other.wait_on(line(1), queue, &one, None).unwrap();
    other.update(queue, UpdateDevice, a.whole()).unwrap();
    other.wait(None).unwrap();
    assert_eq!(other.read(target, 1), [2]);
}

#[test]
fn copies_larger_than_a_pinned_buffer_arrive_whole() {
    let (device, queue, a) = (emu(), Queue::numbered(0), Array::new(vec![7; (2 << 20) + 5]));
    let last = a.length - 1;
    a.set(last, 8);
    device.copy_in(queue, a);
    [0, last].into_iter().for_each(|index| a.set(index, 0));
    device.exit(queue, &[clause(CopyOut, 0, a.whole())]).unwrap();
    device.wait(None).unwrap();
    assert_eq!(
        [0, last - 5, last - 4, last].map(|index| unsafe { *(a.base as *const u32).add(index) }),
        [7, 7, 7, 8]
    );
}

#[test]
fn a_block_is_not_reused_while_another_queue_may_touch_it() {
    let (device, a, b) = (emu(), Array::new([1]), Array::new([2]));
    let first = device.copy_in(SYNC, a);
    device.write(Queue::numbered(1), first, &[9]);
    device.exit(SYNC, &[clause(Delete, 0, a.whole())]).unwrap();
    let second = device.copy_in(SYNC, b);
    device.wait(None).unwrap();
    assert_eq!(device.read(second, 1), [2]);
    assert_eq!(device.copy_in(SYNC, a), first);
}

#[test]
fn running_out_of_memory_names_the_variable_after_emptying_the_pool() {
    let device = emu();
    let megabytes = |count: usize| Array { base: 1 << 40, length: count << 18 }.whole();
    for count in [6, 60] {
        let entered = device.enter(SYNC, [clause(Create, STRUCTURED, megabytes(count))]).unwrap();
        device.exit(SYNC, &entered).unwrap();
    }
    let message = message(device.enter(SYNC, [clause(Create, 0, megabytes(65))]));
    assert!(message.contains("out of memory on emu device 0: no room for 'a' (68157440 bytes)"), "{message}");
}
