//! A job's artifact archive, read in memory and never unpacked to disk.

use std::io::{Cursor, Read};

use zip::ZipArchive;

use super::error::found;
use super::{GitLab, Job, Result};
use crate::base::{self, Context, Error, limits};

/// All that is unpacked from one archive may be this many times the largest archive.
const INFLATION: u64 = 8;

#[derive(Debug)]
pub struct Archive {
    zip: ZipArchive<Cursor<Vec<u8>>>,
    /// How much may still be unpacked. An archive's own word on its sizes is not trusted.
    allowance: u64,
}

impl GitLab {
    /// The zip's bytes, for [`Archive::open`]. `None` if the job kept none or it has expired.
    pub fn artifacts(&self, job: &Job) -> Result<Option<Vec<u8>>> {
        let route = job.pipeline.project_id.route(format_args!("jobs/{}/artifacts", job.id));
        found(self.get(route).download(limits::ARCHIVE))
    }
}

impl Archive {
    pub fn open(bytes: Vec<u8>) -> base::Result<Self> {
        let zip = ZipArchive::new(Cursor::new(bytes)).context("the artifacts are not a zip")?;
        limits::ARCHIVE_ENTRIES.check(zip.len() as u64)?;
        if zip.has_duplicate_names() {
            return Err(Error::new("the artifacts hold two files of one name")
                .remedy("run the job again, so that there is no doubt which one counts"));
        }
        Ok(Self { zip, allowance: limits::ARCHIVE.max * INFLATION })
    }

    /// Hands each regular file to `visit` with its name, unpacked only as far as it is read.
    /// Reading too much in all is an error, even if `visit` ignores it.
    pub fn visit(
        &mut self,
        mut visit: impl FnMut(&str, &mut dyn Read) -> base::Result<()>,
    ) -> base::Result<()> {
        for index in 0..self.zip.len() {
            let file = self.zip.by_index(index).context("cannot read the artifacts")?;
            if !file.is_file() {
                continue;
            }
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            let mut content = file.take(self.allowance);
            let visited = visit(&name, &mut content);
            self.allowance = content.limit();
            if self.allowance == 0 {
                return Err(Error::new(format_args!(
                    "the artifacts unpack to more than {INFLATION} times {}",
                    limits::ARCHIVE
                ))
                .in_file(name)
                .remedy("keep reports and logs in a job whose artifacts are smaller"));
            }
            visited?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::{self, Write};

    use zip::ZipWriter;
    use zip::write::SimpleFileOptions;

    use super::*;

    #[test]
    fn a_bomb_is_refused_even_by_a_visitor_that_takes_the_cut_for_the_end() {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["a", "b", "c"] {
            zip.start_file(name, SimpleFileOptions::default()).unwrap();
            zip.write_all(&[0; 600]).unwrap();
        }
        let archive = Archive::open(zip.finish().unwrap().into_inner()).unwrap();
        let mut read = 0;
        let visited = Archive { allowance: 1_000, ..archive }.visit(|_, content| {
            read += io::copy(content, &mut io::sink()).unwrap();
            Ok(())
        });
        assert!(visited.unwrap_err().to_string().starts_with("b: the artifacts unpack to more"));
        assert_eq!(read, 1_000);
    }
}
