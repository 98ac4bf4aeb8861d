# Writes the published designs of up to 100 points and 10 parameters, which designs.py packs for the package.
for (designs in sfd::sfd_lib[1:9]) {
  kept <- designs[designs$num_points <= 100, ]
  cat(do.call(paste, kept), sep = "\n")
}
