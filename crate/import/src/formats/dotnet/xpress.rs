//! Plain LZ77 "Xpress", with which PerfView compresses an ETL's buffers.

use crate::parse::binary::Bytes;

/// Appends to `output` until it has `size` bytes. `None` for damage, with what came before it kept.
pub fn decompress(mut input: Bytes<'_>, size: usize, output: &mut Vec<u8>) -> Option<()> {
    let (mut flags, mut flags_left, mut saved_half) = (0, 0, None);
    while output.len() < size {
        if flags_left == 0 {
            (flags, flags_left) = (input.u32()?, 32);
        }
        flags_left -= 1;
        if flags >> flags_left & 1 == 0 {
            output.push(input.u8()?);
            continue;
        }
        let word = usize::from(input.u16()?);
        let length = if word & 7 < 7 { (word & 7) + 3 } else { long_length(&mut input, &mut saved_half)? };
        let start = output.len().checked_sub((word >> 3) + 1)?;
        let end = output.len().checked_add(length).filter(|&end| end <= size)?;
        // A match may overlap its own output.
        while output.len() < end {
            output.extend_from_within(start..output.len().min(start + end - output.len()));
        }
    }
    Some(())
}

fn long_length(input: &mut Bytes<'_>, saved_half: &mut Option<u8>) -> Option<usize> {
    let half = saved_half.take().or_else(|| input.u8().inspect(|byte| *saved_half = Some(byte >> 4)))? & 15;
    if half < 15 {
        return Some(usize::from(half) + 10);
    }
    match input.u8()? {
        255 => match input.u16()? {
            0 => (input.u32()? as usize).checked_add(3),
            word => Some(usize::from(word) + 3),
        },
        byte => Some(usize::from(byte) + 25),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_of_the_specification_unpacks() {
        // MS-XCA, section 3.1: "abc" a hundred times.
        let (packed, mut output) = (b"\xff\xff\xff\x1fabc\x17\x00\x0f\xff\x26\x01", Vec::new());
        assert_eq!((decompress(Bytes(packed), 300, &mut output), output), (Some(()), b"abc".repeat(100)));
        assert_eq!(decompress(Bytes(packed), 299, &mut Vec::new()), None);
    }
}
