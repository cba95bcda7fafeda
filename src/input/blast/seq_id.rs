//! NCBI's Seq-id, and the two forms in which BLAST prints it.

/// By the number of the choice: what FASTA calls it.
const PREFIXES: [&str; 20] = [
    "lcl", "bbs", "bbm", "gim", "gb", "emb", "pir", "sp", "pat", "ref", "gnl", "gi", "dbj", "prf", "pdb", "tpg", "tpe",
    "tpd", "gpp", "nat",
];
pub const LOCAL: u8 = 0;
const SWISS_PROT: u8 = 7;
pub const PATENT: u8 = 8;
const GENERAL: u8 = 10;
const GI: u8 = 11;
const PDB: u8 = 14;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Value<'a> {
    #[default]
    Absent,
    Text(&'a [u8]),
    Number(i64),
}

impl Value<'_> {
    #[inline]
    fn push(self, out: &mut Vec<u8>) {
        match self {
            Self::Absent => {}
            Self::Text(text) => out.extend_from_slice(text),
            Self::Number(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        }
    }

    /// After a separator, unless it is absent.
    #[inline]
    fn push_after(self, separator: u8, out: &mut Vec<u8>) {
        out.extend((self != Self::Absent).then_some(separator));
        self.push(out);
    }
}

/// | choice | members |
/// | --- | --- |
/// | most | name, accession, release, version |
/// | `gnl` | database, tag |
/// | `pdb` | molecule, chain as a character's number, date, chain |
/// | `pat` | sequence, country, number of the patent, number of an application |
/// | `lcl`, `gi`, `bbs`, `bbm`, `gim` | the ID |
#[derive(Clone, Copy, Default)]
pub struct SeqId<'a> {
    pub choice: u8,
    pub members: [Value<'a>; 4],
}

impl SeqId<'_> {
    pub fn is_known(&self) -> bool {
        usize::from(self.choice) < PREFIXES.len()
    }

    /// Without `-parse_seqids`, makeblastdb gives each record only its number, and leaves the ID in the title.
    pub fn is_ordinal(&self) -> bool {
        self.choice == GENERAL && self.members[0] == Value::Text(b"BL_ORD_ID")
    }

    pub fn gi(&self) -> Option<i64> {
        if let (GI, Value::Number(gi)) = (self.choice, self.members[0]) { Some(gi) } else { None }
    }

    /// The lowest is the one that a record goes by.
    pub fn rank(&self) -> u8 {
        match self.choice {
            GI => 3,
            LOCAL..=3 => 2,
            GENERAL => 1,
            _ => 0,
        }
    }

    fn push_chain(&self, separator: u8, out: &mut Vec<u8>) {
        match self.members {
            [.., chain @ Value::Text(_)] => chain.push_after(separator, out),
            [_, Value::Number(chain @ 33..127), ..] => out.extend([separator, chain as u8]),
            _ => out.extend((separator == b'|').then_some(separator)),
        }
    }

    /// BLAST's `saccver`, such as `P69905.2`.
    pub fn push_accession(&self, out: &mut Vec<u8>) {
        let [first, second, third, fourth] = self.members;
        match self.choice {
            GI => self.push_long(out),
            LOCAL..=3 => first.push(out),
            GENERAL => {
                first.push(out);
                second.push_after(b':', out);
            }
            PDB => {
                first.push(out);
                self.push_chain(b'_', out);
            }
            PATENT => {
                [second, third, fourth].into_iter().for_each(|member| member.push(out));
                first.push_after(b'_', out);
            }
            _ if second == Value::Absent => first.push(out),
            _ => {
                second.push(out);
                fourth.push_after(b'.', out);
            }
        }
    }

    /// As in a FASTA header of old, such as `sp|P69905.2|HBA_HUMAN`.
    pub fn push_long(&self, out: &mut Vec<u8>) {
        let [first, second, third, fourth] = self.members;
        let prefix = match self.choice {
            SWISS_PROT if third == Value::Text(b"unreviewed") => "tr",
            PATENT if fourth != Value::Absent => "pgp",
            choice => PREFIXES[usize::from(choice)],
        };
        out.extend_from_slice(prefix.as_bytes());
        out.push(b'|');
        match self.choice {
            LOCAL..=3 | GI => first.push(out),
            GENERAL => {
                first.push(out);
                second.push_after(b'|', out);
            }
            PDB => {
                first.push(out);
                self.push_chain(b'|', out);
            }
            PATENT => {
                second.push(out);
                [third, fourth, first].into_iter().for_each(|member| member.push_after(b'|', out));
            }
            _ => {
                second.push(out);
                fourth.push_after(b'.', out);
                out.push(b'|');
                first.push(out);
            }
        }
    }
}
